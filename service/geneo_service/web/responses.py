from starlette.responses import Response

from geneo.errors import GeneoError
from geneo_service import codec
from geneo_service.problems import MEDIA_TYPE, Problem

HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def problem_response(error: GeneoError) -> Response:
    problem = Problem.of(error)
    return Response(codec.encode(problem), problem.status, HEADERS.get(problem.status), MEDIA_TYPE)
