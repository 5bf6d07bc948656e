"""Start two Aegra workers, kill the busy one, and check that the other finishes the run.

From the project's folder, in an environment that has Aegra (see docs/deployment.md):

    python -m deploy.failover

PostgreSQL, Redis, both workers and a scripted model are started on loopback, and stopped after.
"""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx
import psycopg

from tests.audit.postgres import free_port, postgres_server, programs
from tests.corpus import QUESTION, write_corpus
from tests.scripted import scripted_model

WORKERS = ("one", "two")
PATIENCE = 180
LEASE = "SELECT claimed_by FROM runs WHERE run_id = %s"
"""Aegra names the holder of a run by its host and process id."""
UNITS = 3
"""How many the scripted model plans for the sample documents."""
QUICK_RECOVERY = {
    "LEASE_DURATION_SECONDS": "9",
    "HEARTBEAT_INTERVAL_SECONDS": "2",
    "REAPER_INTERVAL_SECONDS": "2",
}


def main() -> None:
    config = Path(__file__).with_name("aegra.json").resolve()
    redis = shutil.which("redis-server") or shutil.which("redis-server", path=f"{sys.prefix}/bin")
    if not redis or not programs():
        sys.exit("This needs redis-server and PostgreSQL's server programs.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database, port = stack.enter_context(postgres_server()), str(free_port())
        command = [redis, "--bind", "127.0.0.1", "--port", port, "--save", ""]
        stack.enter_context(started("redis", command, folder, {}))
        model, token = stack.enter_context(scripted_model()), secrets.token_hex(16)
        shared = {
            "AEGRA_CONFIG": str(config),
            "DATABASE_URL": database,
            "REDIS_URL": f"redis://127.0.0.1:{port}/0",
            "REDIS_BROKER_ENABLED": "true",
            "SOUNDING_DOCS_ROOT": str(write_corpus(folder / "docs")),
            "SOUNDING_TOKENS": f"demo:{token}",
            **QUICK_RECOVERY,
            **model.env,
        }
        workers = {name: stack.enter_context(worker(name, folder, shared)) for name in WORKERS}
        codes = [client.post("/threads", json={}).status_code for _, client in workers.values()]
        require(codes == [401, 401], "both workers refuse a request without a token")
        check_defaults(config, folder, shared, token)
        for _, client in workers.values():
            client.headers["Authorization"] = f"Bearer {token}"
        run_id, markdown = fail_over(model, workers, database)
        alive = next(client for process, client in workers.values() if process.poll() is None)
        require_refusals(alive, {"docs": [".."]}, {"docs": ["."], "model": "another"})
        reader = {"SOUNDING_DATABASE_URL": database, "SOUNDING_HOME": str(folder / "auditor")}
        inspect(run_id, markdown, folder, reader)


def fail_over(
    model: Any, workers: Mapping[str, tuple[Any, httpx.Client]], database: str
) -> tuple[str, str]:
    """Kill a worker while its Researchers wait for the model. Returns the run's id and report."""
    writing, killed = threading.Event(), threading.Event()

    def stall(_: object) -> None:
        if len(model.of("researcher")) >= UNITS:
            writing.set()
        killed.wait(PATIENCE)

    model.script["researcher"] = stall
    client = workers[WORKERS[0]][1]
    thread = f"/threads/{answer(client.post('/threads', json={}))['thread_id']}"
    request = {
        "assistant_id": "sounding",
        "input": {"question": QUESTION},
        "config": {"configurable": {"docs": ["."]}},
    }
    run_id = answer(client.post(f"{thread}/runs", json=request))["run_id"]
    require(writing.wait(PATIENCE), f"run {run_id} has reached its Researchers")
    with psycopg.connect(database) as connection:
        (lease,) = connection.execute(LEASE, [run_id]).fetchone()
    (busy,) = (name for name in WORKERS if f"-{workers[name][0].pid}-" in lease)
    process = workers[busy][0]
    process.kill()
    process.wait()
    before, at = list(model.calls), time.monotonic()
    killed.set()
    print(f"Killed worker {busy} after {len(before)} model calls.")
    (other,) = set(WORKERS) - {busy}
    client = workers[other][1]

    def status() -> str:
        return str(answer(client.get(f"{thread}/runs/{run_id}"))["status"])

    wait_until(lambda: status() not in ("pending", "running"), "the run's end")
    require(status() == "success", f"worker {other} finished it in {time.monotonic() - at:.0f} s")
    after = model.calls[len(before) :]
    asked = {call.prompt for call in before}
    repeated = Counter(call.job for call in after if call.prompt in asked)
    print(f"It made {len(after)} model calls. Asked again: {dict(repeated)}.")
    require(repeated == {"researcher": UNITS}, "only the calls in flight were made again")
    values = answer(client.get(f"{thread}/state"))["values"]
    require(values["status"] == "complete", "the report is complete")
    return values["run_id"], values["markdown"]


def check_defaults(config: Path, folder: Path, shared: Mapping[str, str], token: str) -> None:
    """A worker fails closed without its auth file, and without SOUNDING_DOCS_ROOT."""
    broken = shutil.copytree(config.parent, folder / "broken") / config.name
    broken.with_name("auth.py").write_text("import a_module_that_is_missing")
    env = environment({**shared, "AEGRA_CONFIG": str(broken)})
    ended = subprocess.run(
        [sys.executable, "-c", "import aegra_api.main"], env=env, capture_output=True
    )
    require(b"loaded no authentication" in ended.stderr, "a broken auth file stops the worker")
    alone = {**shared, "SOUNDING_DOCS_ROOT": "", "REDIS_BROKER_ENABLED": "false"}
    with worker("unconfined", folder, alone) as (_, client):
        client.headers["Authorization"] = f"Bearer {token}"
        (servers := folder / "mcp.json").write_text("{}")
        require_refusals(
            client, {"docs": [shared["SOUNDING_DOCS_ROOT"]]}, {"mcp_file": str(servers)}
        )


def require_refusals(client: httpx.Client, *settings: Mapping[str, object]) -> None:
    for setting in settings:
        thread = f"/threads/{answer(client.post('/threads', json={}))['thread_id']}"
        request = {"assistant_id": "sounding", "input": {"question": QUESTION}}
        client.post(f"{thread}/runs/wait", json={**request, "config": {"configurable": setting}})
        (run,) = answer(client.get(f"{thread}/runs"))
        require(run["status"] == "error", f"a request with {setting} is refused")


def inspect(run_id: str, markdown: str, folder: Path, env: Mapping[str, str]) -> None:
    def sounding(*arguments: str) -> bool:
        command = [sys.executable, "-m", "sounding", *arguments]
        quiet = subprocess.DEVNULL if arguments[0] == "replay" else None
        ended = subprocess.run(command, env=environment(env), stdout=quiet, stderr=quiet)
        return not ended.returncode

    require(sounding("audit", run_id, "--verify"), "sounding audit --verify passes")
    is_replayed = sounding("replay", run_id, "--out", str(folder / "replay"))
    is_same = is_replayed and (folder / "replay/report.md").read_text("utf-8") == markdown
    require(is_same, "sounding replay gives the same report")


@contextmanager
def worker(
    name: str, folder: Path, shared: Mapping[str, str]
) -> Iterator[tuple[subprocess.Popen[bytes], httpx.Client]]:
    port = str(free_port())
    command = [sys.executable, "-m", "uvicorn", "aegra_api.main:app"]
    command += ["--host", "127.0.0.1", "--port", port]
    own = {"SOUNDING_HOME": str(folder / name), "HOST": "127.0.0.1", "PORT": port}
    with (
        started(name, command, folder, {**shared, **own}) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):

        def is_up() -> bool:
            if process.poll() is not None:
                sys.exit(f"Worker {name} did not start.")
            try:
                return bool(client.get("/health"))
            except httpx.ConnectError:
                return False

        wait_until(is_up, f"worker {name}")
        yield process, client


@contextmanager
def started(
    name: str, command: list[str], folder: Path, env: Mapping[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    """A process whose last lines of output are shown if anything fails."""
    log = folder / f"{name}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment(env), stdout=output, stderr=output
        )
    try:
        yield process
    except BaseException:
        tail = log.read_text("utf-8", "replace").splitlines()[-30:]
        print(f"--- {name}", *tail, sep="\n", file=sys.stderr)
        raise
    finally:
        process.kill()
        process.wait()


def environment(own: Mapping[str, str]) -> dict[str, str]:
    """None of the caller's keys or services."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME", "LANG") if name in os.environ}
    return {**kept, **own}


def answer(response: httpx.Response) -> Any:
    return response.raise_for_status().json()


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"Gave up waiting for {what}.")
        time.sleep(0.3)


def require(condition: object, claim: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


if __name__ == "__main__":
    main()
