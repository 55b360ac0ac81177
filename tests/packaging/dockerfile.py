"""Reads the Dockerfile, and replays it under a folder, for machines with no Docker engine."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from string import Template

from tests.support.service import ROOT

_IMAGE_PATH = re.compile(r"(?<![\w./])/(?=(opt|src|data|usr/share/doc)\b)")


def instructions():
    """Each one's keyword and the rest of it."""
    lines = (ROOT / "Dockerfile").read_text().splitlines()
    text = "\n".join(line for line in lines if not line.lstrip().startswith("#"))
    return [tuple(line.split(None, 1)) for line in text.replace("\\\n", "").splitlines() if line]


def last_stage():
    steps = instructions()
    return steps[max(index for index, (keyword, _) in enumerate(steps) if keyword == "FROM") :]


@dataclass
class Image:
    root: Path
    variables: dict
    directory: Path
    user: str = "0:0"
    entrypoint: tuple = ()
    command: tuple = ()


def replay(root, base, build, arguments, steps=None):
    """Run the steps with the image's paths moved under `root`, and this machine as the base.

    `base` is the base image's variables, and `build` those that only build steps get. Each stage
    starts in an empty `root`, so the last holds only what is copied into it. `steps` can be
    the last stage alone, if the folder `build` beside `root` holds what the first would leave.
    """
    image = stage = None
    for keyword, written in steps or instructions():
        rest = _IMAGE_PATH.sub(f"{root}/", written)
        print(keyword, " ".join(written.split()), flush=True)
        if keyword == "FROM":
            if stage:
                root.rename(root.with_name(stage))
            root.mkdir()
            image, declared, stage = Image(root, dict(base), root), {}, rest.split()[-1]
        elif keyword == "ARG" and image:
            name, default = shlex.split(rest)[0].split("=")
            declared[name] = arguments.get(name, default)
        elif keyword == "ENV":
            pairs = shlex.split(Template(rest).substitute(image.variables))
            image.variables |= dict(pair.split("=", 1) for pair in pairs)
        elif keyword == "WORKDIR":
            image.directory = Path(rest)
            image.directory.mkdir(exist_ok=True)
        elif keyword == "COPY":
            _copy(image, rest.split())
        elif keyword == "RUN":
            _run(rest, image.directory, build | declared | image.variables)
        elif keyword == "USER":
            image.user = rest
        elif keyword == "ENTRYPOINT":
            image.entrypoint = tuple(json.loads(rest))
        elif keyword == "CMD":
            image.command = tuple(json.loads(rest))
        elif keyword not in ("ARG", "LABEL", "VOLUME", "EXPOSE"):
            raise NotImplementedError(keyword)
    return image


def _run(step, directory, variables):
    if "useradd" in step:
        print("  Skipped: it would add a user to this machine.")
        return
    script = re.sub(r"^--mount=\S+", "", step)
    subprocess.run(["/bin/sh", "-c", script], cwd=directory, env=variables, check=True)


def _copy(image, words):
    *sources, target = words
    if sources[0].startswith("--from="):
        stage = image.root.with_name(sources[0].removeprefix("--from="))
        Path(target).parent.mkdir(exist_ok=True)
        (stage / Path(sources[1]).relative_to(image.root)).rename(target)
        return
    folder = image.directory / target
    folder.mkdir(parents=True, exist_ok=True)
    for source in (ROOT / name for name in sources):
        if source.is_dir():
            junk = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source, folder, ignore=junk, dirs_exist_ok=True)
        else:
            shutil.copy(source, folder)
