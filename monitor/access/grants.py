"""What a caller may do, and to which services."""

from dataclasses import dataclass
from enum import StrEnum

from monitor.errors import ForbiddenError
from monitor.phrasing import listed

Scope = frozenset[str] | None  # Services. None is all of them.


class Access(StrEnum):
    INGEST = "ingest"
    """May send events and traces, and nothing else."""
    READ = "read"
    """May read pages, the API and metrics."""
    REVIEW = "review"
    """May read, label answers, queue them for scoring and run audits."""
    ADMIN = "admin"
    """May do everything, such as change baselines and erase data."""

    def includes(self, other: "Access") -> bool:
        return self in (other, Access.ADMIN) or (self, other) == (Access.REVIEW, Access.READ)


def only(service: str | None) -> Scope:
    """The scope of this service or, without one, of all."""
    return frozenset([service]) if service else None


def covers(scope: Scope, service: str) -> bool:
    return scope is None or service in scope


def covers_all(scope: Scope, other: Scope) -> bool:
    return scope is None or (other is not None and other <= scope)


def describe_scope(scope: Scope) -> str:
    return "every service" if scope is None else listed(sorted(scope), 10)


@dataclass(frozen=True)
class Grant:
    access: Access
    scope: Scope = None
    name: str | None = None  # Of its token. `api_token` and `ingest_token` have none.

    def covers(self, service: str) -> bool:
        return covers(self.scope, service)

    def check_service(self, service: str) -> None:
        """Raise `ForbiddenError`, in words that do not tell whether the service exists."""
        if not self.covers(service):
            own = describe_scope(self.scope)
            raise ForbiddenError(f"The token `{self.name}` is only for {own}.")

    def narrowed(self, service: str | None) -> Scope:
        """The scope of a query for this service or, without one, for all that may be seen."""
        if service is None:
            return self.scope
        self.check_service(service)
        return frozenset([service])

    def signed(self, person: str) -> str:
        """The author to record: `Ada (legal team)`. The name is typed, and the token's is sure."""
        if self.name is None:
            return person
        person = self.unsigned(person)
        return f"{person} ({self.name})" if person else self.name

    def unsigned(self, author: str) -> str:
        if self.name is None:
            return author
        return "" if author == self.name else author.removesuffix(f" ({self.name})")


EVERYTHING = Grant(Access.ADMIN)
