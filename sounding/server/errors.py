"""Why a request is turned down. Any other InputError is a 422."""

from sounding.domain.errors import InputError


class RefusedError(InputError):
    status = 422


class NotFoundError(RefusedError):
    status = 404


class ConflictError(RefusedError):
    """The run is not in a state that allows it."""

    status = 409


class BusyError(RefusedError):
    status = 429
