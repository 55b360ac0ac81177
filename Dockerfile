ARG PYTHON_VERSION=3.11

FROM python:${PYTHON_VERSION}-slim AS build

# cpu, or default for the build of PyTorch that can use a GPU.
ARG TORCH_BUILD=cpu
# A mirror of PyTorch's index of CPU builds.
ARG TORCH_INDEX=""
# true bakes in the models that the setting `multilingual` needs, in place of the English ones.
ARG MULTILINGUAL=false
# true leaves PyTorch in the image, for a GPU. Otherwise it only converts the models.
ARG KEEP_TORCH=false

WORKDIR /src
RUN python -m venv /opt/venv

COPY scripts/install-cpu-torch scripts/
RUN if [ "$TORCH_BUILD" != default ]; then scripts/install-cpu-torch /opt/venv/bin/python; fi \
    && /opt/venv/bin/pip freeze > torch.txt

COPY pyproject.toml README.md LICENSE ./
COPY monitor monitor
# The constraint makes pip fail rather than replace the CPU build.
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/venv/bin/pip wheel --no-deps --wheel-dir dist . \
    && /opt/venv/bin/pip install --constraint torch.txt \
        "$(echo dist/*.whl)[grpc,postgres,schema-registry]"

RUN --mount=type=cache,target=/root/.cache \
    export RAG_MONITOR_MULTILINGUAL="$MULTILINGUAL" \
    && /opt/venv/bin/rag-monitor models pull /opt/models \
    && /opt/venv/bin/rag-monitor models pull --profile light /opt/models

COPY scripts/lean-requirements scripts/
# The environment again, with the same versions and without what only converts models.
RUN --mount=type=cache,target=/root/.cache/pip \
    if [ "$KEEP_TORCH" != true ]; then \
        /opt/venv/bin/pip freeze --exclude rag-monitor > versions.txt \
        && python scripts/lean-requirements grpc postgres schema-registry > lean.txt \
        && python -m venv --clear /opt/venv \
        && /opt/venv/bin/pip install --constraint versions.txt --requirement lean.txt \
        && /opt/venv/bin/pip install --no-deps dist/*.whl; \
    fi


FROM python:${PYTHON_VERSION}-slim

LABEL org.opencontainers.image.title="rag-monitor" \
    org.opencontainers.image.description="A production monitor for RAG systems" \
    org.opencontainers.image.licenses="Apache-2.0"

RUN groupadd --gid 10001 rag-monitor \
    && useradd --no-log-init --uid 10001 --gid 10001 --home-dir /tmp --no-create-home rag-monitor
# Group 0 is for platforms that run containers as an arbitrary user.
RUN install -d -o 10001 -g 0 -m 0770 /data

COPY --from=build /opt/models /opt/models
COPY --from=build /opt/venv /opt/venv
COPY LICENSE docs/credits.md /usr/share/doc/rag-monitor/

ENV PATH=/opt/venv/bin:$PATH \
    HOME=/tmp \
    PYTHONUNBUFFERED=1 \
    HF_HUB_OFFLINE=1 \
    HF_HUB_CACHE=/opt/models/hub \
    RAG_MONITOR_MODEL_CACHE=/opt/models/onnx \
    RAG_MONITOR_HOST=0.0.0.0 \
    RAG_MONITOR_STORE=/data/rag-monitor.db

USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 9724
ENTRYPOINT ["rag-monitor"]
CMD ["serve"]
