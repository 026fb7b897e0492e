"""The kernel, driven by the real jupyter_client."""

import base64
import contextlib
import json
import os
import sqlite3
import struct
import subprocess
import sys
import tempfile

import pytest
import zmq
from jupyter_client import BlockingKernelClient, KernelManager
from jupyter_client.session import Session

PATIENCE = 60
ENDLESS = "range x from 1 to 1000000000000 step 1 | where x % 7 == 8 | count"


class Kernel:
    def __init__(self, folder, env=None, **options):
        self.manager = KernelManager(kernel_name="kql", **options)
        self.manager.start_kernel(cwd=str(folder), env={**os.environ, **(env or {})})
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(PATIENCE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def send(self, kind, content):
        message = self.client.session.msg(kind, content)
        self.client.shell_channel.send(message)
        return message["msg_id"]

    def reply(self, request):
        while (message := self.client.get_shell_msg(timeout=PATIENCE))["parent_header"]["msg_id"] != request:
            pass
        return message["content"]

    def published(self, request):
        """What the request publishes, as (type, content), until the kernel is idle."""
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            if message["parent_header"]["msg_id"] == request:
                if message["content"].get("execution_state") == "idle":
                    return
                yield message["msg_type"], message["content"]

    def wait_for(self, request, kind):
        return next(content for found, content in self.published(request) if found == kind)

    def run(self, code, **options):
        request = self.client.execute(code, **options)
        outputs = [item for item in self.published(request) if item[0] not in ("status", "execute_input")]
        # Whether a cell lasts long enough to show its progress depends on the machine.
        return self.reply(request), [item for item in outputs if not item[1].get("transient")]

    def cells(self, code):
        """The words of the last result's rows."""
        reply, outputs = self.run(code)
        assert reply["status"] == "ok", reply
        results = [content for kind, content in outputs if kind == "execute_result"]
        return " ".join(results[-1]["data"]["text/plain"].splitlines()[3:-1]).split()

    def restart(self, now=False):
        self.manager.restart_kernel(now=now)
        self.client.wait_for_ready(PATIENCE)


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with Kernel(tmp_path_factory.mktemp("kernel")) as kernel:
        yield kernel


def test_each_query_of_a_cell_shows_a_table(kernel):
    reply, outputs = kernel.run("print a = '<b>one</b>';\nprint b = 'two'")
    assert [kind for kind, _ in outputs] == ["execute_result"] * 2
    first, second = (content["data"] for _, content in outputs)
    assert "&lt;b&gt;one" in first["text/html"]
    assert "two" in second["text/plain"]
    assert outputs[0][1]["execution_count"] == reply["execution_count"]


def test_display_rows_limits_what_is_shown(kernel):
    assert len(kernel.cells("range x from 1 to 500 step 1")) == 100
    assert kernel.cells("set display_rows = 2; range x from 1 to 500 step 1") == ["1", "2"]


def test_a_chart_is_shown_at_half_its_pixel_size(kernel):
    _, [(kind, content)] = kernel.run("range x from 1 to 9 step 1 | extend y = x * x | render linechart")
    size = content["metadata"]["image/png"]
    png = base64.b64decode(content["data"]["image/png"])
    assert kind == "display_data"
    assert struct.unpack(">II", png[16:24]) == (2 * size["width"], 2 * size["height"])


def test_one_cell_with_let_join_union_and_render_gives_a_png(kernel):
    reply, [(kind, content)] = kernel.run("""
        let Web = datatable(Host: string, Hits: long) ['web-1', 3, 'web-2', 4];
        let Data = datatable(Host: string, Hits: long) ['db-1', 20, 'stray', 100];
        let Owners = datatable(Host: string, Team: string) ['web-1', 'red', 'web-2', 'red', 'db-1', 'blue'];
        union Web, Data
        | join kind=inner Owners on Host
        | summarize Hits = sum(Hits) by Team
        | sort by Team asc
        | render columnchart
    """)
    assert (reply["status"], kind) == ("ok", "display_data")
    assert base64.b64decode(content["data"]["image/png"]).startswith(b"\x89PNG\r\n\x1a\n")
    assert " ".join(content["data"]["text/plain"].splitlines()[3:-1]).split() == ["blue", "20", "red", "7"]


def test_a_chart_that_cannot_be_drawn_shows_the_rows_and_the_reason(kernel):
    reply, outputs = kernel.run("print a = 'x', b = 'y' | render columnchart")
    assert [kind for kind, _ in outputs] == ["execute_result", "error"]
    assert "column" in reply["evalue"]


def test_an_error_shows_the_line_a_caret_and_a_hint(kernel):
    reply, [(kind, error)] = kernel.run("print User = 1\n| project user")
    assert (kind, reply["status"], reply["ename"]) == ("error", "error", "TranslationError")
    assert error["traceback"][2:] == ["2 | | project user", "  |           ^^^^ did you mean `User`?"]


# Markup, quotes and terminal escapes: in a KQL string, as they are, and as they must be shown.
ODD_KQL = r"'odd<b>\'\u001b[2J\u009b'"
ODD = "odd<b>'\x1b[2J\x9b"
ODD_SHOWN = r"odd<b>'\u{1b}[2J\u{9b}"


def test_a_name_in_an_error_stays_text(kernel):
    _, [(_, error)] = kernel.run(f'print 1 | project ["{ODD}"]')
    message, _, excerpt, _ = error["traceback"]
    for line in (error["evalue"], message, excerpt):
        assert ODD_SHOWN in line


def test_chart_labels_stay_text(kernel):
    _, [(_, content)] = kernel.run(f"print k = {ODD_KQL}, n = 1 | render piechart with (title={ODD_KQL})")
    assert set(content["data"]) == {"image/png", "text/plain", "application/vnd.kqlite.chart.v1+json"}
    assert content["metadata"]["image/png"]["alt"].count(ODD_SHOWN) == 2
    _, [(_, content)] = kernel.run(f"print k = 1, [{ODD_KQL}] = 1 | render columnchart")
    assert ODD_SHOWN in content["metadata"]["image/png"]["alt"]


def test_a_completed_name_stays_one_name(kernel):
    code = f"print n = 1, [{ODD_KQL}] = 7 | project od"
    reply = kernel.reply(kernel.client.complete(code))
    offer = reply["metadata"]["_jupyter_types_experimental"][0]
    assert (offer["text"] + offer["signature"]).isprintable()
    assert kernel.cells(code[: reply["cursor_start"]] + reply["matches"][0]) == ["7"]


def test_a_silent_cell_runs_unseen_and_uncounted(kernel):
    before, _ = kernel.run("print 1")
    request = kernel.client.execute(".set-or-replace Quiet <| print n = 7", silent=True)
    assert [kind for kind, _ in kernel.published(request)] == ["status"]
    assert kernel.reply(request)["execution_count"] == before["execution_count"]
    assert kernel.cells("Quiet") == ["7"]


@pytest.mark.parametrize("by_signal", [False, True])
def test_interrupt_stops_a_query_aborts_the_queue_and_keeps_the_session(kernel, by_signal):
    kernel.cells(".set-or-replace Kept <| print n = 1")
    running = kernel.client.execute(f".set-or-replace Kept <| {ENDLESS}")
    queued = kernel.client.execute(".drop table Kept")
    question = kernel.client.kernel_info()
    kernel.wait_for(running, "execute_input")
    kernel.manager.signal_kernel(2) if by_signal else kernel.manager.interrupt_kernel()
    assert kernel.reply(running)["ename"] == "KeyboardInterrupt"
    assert kernel.reply(queued)["status"] == "aborted"
    assert kernel.reply(question)["status"] == "ok"
    assert kernel.cells("Kept") == ["1"]


def test_an_interrupt_while_idle_does_not_stop_the_next_cell(kernel):
    kernel.client.control_channel.send(kernel.client.session.msg("interrupt_request", {}))
    assert kernel.client.get_control_msg(timeout=PATIENCE)["content"] == {"status": "ok"}
    assert kernel.cells("range x from 1 to 10 step 1 | count") == ["10"]


def test_an_error_aborts_the_cells_queued_behind_it(kernel):
    holding = kernel.client.execute(ENDLESS, stop_on_error=False)
    failing, *queued = [kernel.client.execute(code) for code in ["Missing", "print 1", "print 2"]]
    kernel.wait_for(holding, "display_data")
    kernel.manager.interrupt_kernel()
    assert [kernel.reply(cell)["status"] for cell in [failing, *queued]] == ["error", "aborted", "aborted"]
    assert kernel.cells("print 3") == ["3"]


def test_without_stop_on_error_the_queue_goes_on(kernel):
    failing = kernel.client.execute("Missing", stop_on_error=False)
    queued = kernel.client.execute("print 1")
    assert [kernel.reply(failing)["status"], kernel.reply(queued)["status"]] == ["error", "ok"]


def test_a_long_query_shows_progress_while_control_and_heartbeat_answer(kernel):
    request = kernel.client.execute(ENDLESS)
    progress = kernel.wait_for(request, "display_data")
    assert progress["data"]["text/plain"].startswith("Running for")

    kernel.client.control_channel.send(kernel.client.session.msg("kernel_info_request", {}))
    assert kernel.client.get_control_msg(timeout=PATIENCE)["content"]["implementation"] == "kqlite"
    with kernel.manager.connect_hb() as heartbeat:
        heartbeat.send(b"echo this")
        assert heartbeat.poll(PATIENCE * 1000)
        assert heartbeat.recv() == b"echo this"

    kernel.manager.interrupt_kernel()
    *_, (kind, last_update), (error, _) = kernel.published(request)
    assert (kind, error) == ("update_display_data", "error")
    assert (last_update["data"], last_update["transient"]) == ({}, progress["transient"])
    assert kernel.reply(request)["status"] == "error"


def test_only_well_formed_well_signed_new_messages_are_executed(kernel):
    kernel.cells(".set-or-replace Runs <| print n = 0 | take 0")
    session, socket = kernel.client.session, kernel.client.shell_channel.socket

    def frames(signer):
        return signer.serialize(signer.msg("execute_request", {"code": ".append Runs <| print n = 1"}))

    def signed(*parts):
        return [b"<IDS|MSG>", session.sign(parts), *parts]

    good = frames(session)
    for message in [
        frames(Session(key=b"another key")),
        frames(Session(key=b"")),
        [*good[:-1], good[-1].replace(b"n = 1", b"n = 2")],
        good[:-1],
        good[1:],
        [b""],
        signed(b"\xff not JSON", b"{}", b"{}", b"{}"),
        signed(b"[]", b"{}", b"{}", b"{}"),
        good,
        good,
    ]:
        socket.send_multipart(message)
    assert kernel.cells("Runs") == ["1"]


def test_unknown_messages_are_ignored_and_malformed_requests_get_an_error(kernel):
    assert [kind for kind, _ in kernel.published(kernel.send("unheard_of_request", {}))] == ["status"]
    for kind in ["execute", "complete", "inspect", "is_complete", "history"]:
        reply = kernel.reply(kernel.send(f"{kind}_request", {"code": 5}))
        assert reply["evalue"].startswith(f"malformed {kind}_request")
    assert kernel.cells("print 1") == ["1"]


def test_there_are_no_comms(kernel):
    request = kernel.send("comm_open", {"comm_id": "c1", "target_name": "jupyter.widget", "data": {}})
    assert kernel.wait_for(request, "comm_close")["comm_id"] == "c1"
    assert kernel.reply(kernel.client.comm_info()) == {"status": "ok", "comms": {}}


def test_a_subscriber_that_stops_reading_blocks_nobody(kernel):
    with zmq.Context() as context, context.socket(zmq.SUB) as stalled:
        stalled.rcvhwm, stalled.rcvbuf, stalled.linger = 1, 1024, 0
        stalled.subscribe(b"")
        stalled.connect(f"tcp://{kernel.manager.ip}:{kernel.manager.iopub_port}")
        while not stalled.poll(50):
            kernel.run("print 1")
        for _ in range(12):
            assert kernel.cells("print 1 // " + "x" * 1_000_000) == ["1"]


def test_a_database_file_outlives_the_kernel_and_is_shared_with_sqlite(tmp_path):
    with Kernel(tmp_path, env={"KQLITE_DB": "hunt.db"}) as kernel:
        kernel.cells(".set-or-replace Hosts <| datatable(Name: string) ['web', 'db']")
        kernel.restart()
        assert kernel.run("print 1")[0]["execution_count"] == 1
        assert kernel.cells("Hosts") == ["web", "db"]
        with contextlib.closing(sqlite3.connect(tmp_path / "hunt.db")) as outsider, outsider:
            assert outsider.execute("select Name from Hosts").fetchall() == [("web",), ("db",)]
            outsider.execute("update Hosts set Name = 'mail' where Name = 'db'")
        assert kernel.cells("Hosts") == ["web", "mail"]


def test_a_bad_database_file_is_an_error_in_the_cell(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, " * 100)
    with Kernel(tmp_path, env={"KQLITE_DB": "notes.txt"}) as kernel:
        reply, _ = kernel.run("print 1")
        assert "KQLITE_DB" in reply["traceback"][-1]


def test_ipc_also_after_the_kernel_was_killed(tmp_path):
    # A socket's path is limited to about 100 bytes, which pytest's folders can exceed.
    with tempfile.TemporaryDirectory() as short, Kernel(tmp_path, transport="ipc", ip=f"{short}/k") as kernel:
        kernel.cells(".set-or-replace Gone <| print 1")
        kernel.restart(now=True)
        assert kernel.run("Gone")[0]["ename"] == "TableNotFoundError"


def test_shutdown_is_answered_and_ends_a_running_query(tmp_path):
    with Kernel(tmp_path, session=Session(key=b"")) as kernel:
        kernel.wait_for(kernel.client.execute(ENDLESS), "execute_input")
        kernel.client.shutdown(restart=True)
        assert kernel.client.get_control_msg(timeout=PATIENCE)["content"] == {"status": "ok", "restart": True}
        assert kernel.manager.provisioner.process.wait(PATIENCE) == 0


LAUNCHER = """
import json, sys
from jupyter_client import KernelManager
manager = KernelManager(kernel_name="kql", connection_file="connection.json")
manager.start_kernel()
print(json.dumps(manager.connection_file), flush=True)
sys.stdin.read()
"""


def test_the_kernel_ends_with_its_parent(tmp_path):
    command = [sys.executable, "-c", LAUNCHER]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        client = BlockingKernelClient()
        client.load_connection_file(str(tmp_path / json.loads(parent.stdout.readline())))
        client.start_channels(hb=False)
        assert client.kernel_info(reply=True, timeout=PATIENCE)["content"]["status"] == "ok"
        client.stop_channels()
        parent.kill()
        # The kernel inherited this pipe, so it closes only when the kernel has gone too.
        assert parent.communicate(timeout=PATIENCE)[0] == b""


def test_kept_declarations_go_by_name(tmp_path):
    with Kernel(tmp_path) as kernel:
        kernel.cells(".set T <| range v from 10 to 40 step 10")
        for cell in ("let limit = 15;", "let big = T | where v > limit;", "let limit = 35;"):
            assert kernel.run(cell)[0]["status"] == "ok"
        assert kernel.cells("big") == ["40"]
        assert kernel.cells(".show declarations | project Name") == ["limit", "big"]


def test_a_number_is_no_time(tmp_path):
    with Kernel(tmp_path) as kernel:
        for cell in (
            "declare query_parameters(d: timespan = 60);",
            "set query_now = 1700000000; print now()",
        ):
            assert "must be a" in kernel.run(cell)[0]["evalue"]


def test_a_chart_names_the_host_with_the_spike_and_does_not_measure_keys(kernel):
    def described(query):
        _, [(_, content), *_] = kernel.run(query)
        return content["metadata"]["image/png"]["alt"]

    rows = "range n from 0 to 5999 step 1 | extend At = datetime(2025-01-01) + n % 100 * 1h"
    spike = "Host = iff(n < 100, 'quiet', strcat(n / 100)), v = case(n == 50, 900, n < 100, 1, 100)"
    assert "of quiet, " in described(f"{rows} | project At, {spike} | render timechart")
    counts = "summarize count() by bin(At, 2h), Status = iff(n < 3000, 200, 404)"
    assert "of 200, 404 by At" in described(f"{rows} | {counts} | render timechart")
