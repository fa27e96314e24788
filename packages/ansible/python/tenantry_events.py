"""A callback plugin that reports a run to Tenantry. See src/events.ts."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from ansible.executor.stats import AggregateStats
from ansible.plugins.callback import CallbackBase

from tenantry_channel import send
from tenantry_sdk import METRIC_ACTIONS, action_of, stand_in_for_image

HIDDEN = "the output is hidden by no_log"
VERBOSITY_FOR_RESULTS = 3
PREAMBLE = re.compile(r"^Task failed: ((Module|Action|Finalization of task args for '\S+') failed: )?")
NON_ZERO = re.compile(r"^(The command exited with a )?non-zero return code\.?$")
COUNTERS = {"ok": "ok", "changed": "changed", "skipped": "skipped", "failed": "failures", "unreachable": "dark"}

Result = Mapping[str, Any]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)


def items_of(result: Result) -> list[Result]:
    items = result.get("results")
    return [item for item in items if isinstance(item, Mapping)] if isinstance(items, list) else []


def is_hidden(result: Result) -> bool:
    return any("censored" in each or each.get("_ansible_no_log") for each in [result, *items_of(result)])


def failures_of(result: Result, label: str = "") -> list[dict[str, str]]:
    """One for each failed item. The output is sent whole, as it can be cut only once it is masked."""
    failed_items = [item for item in items_of(result) if item.get("failed") or item.get("unreachable")]
    if failed_items:
        return [failure for item in failed_items for failure in failures_of(item, label + label_of(item))]
    streams = {name: as_text(result.get(name) or result.get(f"module_{name}") or "") for name in ("stdout", "stderr")}
    return [{"summary": label + summary_of(result), **streams}]


def summary_of(result: Result) -> str:
    said = PREAMBLE.sub("", as_text(result.get("msg") or result.get("reason") or ""))
    code = result.get("rc")
    parts = [f"exit code {code}"] if isinstance(code, int) else []
    if said and not (parts and NON_ZERO.search(said)):
        parts.append(said)
    elif result.get("failed_when_result") and not code:
        parts.append("failed_when was true")
    return ": ".join(parts) or "the task failed without a message"


def label_of(item: Result) -> str:
    """Maps and lists are left out: they are long, and often hold whole manifests."""
    label = item.get("_ansible_item_label")
    return f"(item {label}) " if isinstance(label, (str, int)) else ""


def describe_output(result: Result, verbose: bool) -> str:
    """What `debug` prints, or with `verbose` any result."""
    shown = [each for each in items_of(result) or [result] if verbose or each.get("_ansible_verbose_always")]
    return "; ".join(as_text(each["msg"] if "msg" in each and not verbose else public(each)) for each in shown)


def public(result: Result) -> Result:
    return {key: value for key, value in result.items() if key != "invocation" and not key.startswith("_ansible")}


def requeue_period(task: Any, result: Result) -> object:
    if action_of(task) not in ("requeue_after", "operator_sdk.util.requeue_after"):
        return None
    periods = [each["period"] for each in [result, *items_of(result)] if "period" in each]
    return periods[-1] if periods else task.args.get("time")


def metrics_of(task: Any, result: Result) -> list[object]:
    results = [result, *items_of(result)] if action_of(task) in METRIC_ACTIONS else []
    return [each["metric"] for each in results if "metric" in each]


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "tenantry_events"

    def __init__(self) -> None:
        super().__init__()
        self._stats = AggregateStats()
        self._counted_as: dict[str, str] = {}
        self._watch_counters()
        stand_in_for_image()

    def _watch_counters(self) -> None:
        """Callbacks are not told whether a failure is rescued, but Ansible counts each result just before it calls."""
        increment = AggregateStats.increment

        def note(stats: AggregateStats, what: str, host: str) -> None:
            increment(stats, what, host)
            self._stats = stats
            self._counted_as[host] = what

        AggregateStats.increment = note

    def _send(self, **event: object) -> None:
        counts = {name: sum(getattr(self._stats, counter).values()) for name, counter in COUNTERS.items()}
        send(**event, counts=counts)

    def _send_result(self, outcome: Any, status: str, failed: bool = False) -> None:
        # The names without an underscore came with ansible-core 2.19.
        host, task, result = (
            getattr(outcome, name if hasattr(outcome, name) else f"_{name}") for name in ("host", "task", "result")
        )
        message, failures = "", []
        if is_hidden(result):
            message = HIDDEN if failed else ""
        elif failed:
            failures = failures_of(result)
        else:
            message = describe_output(result, self._display.verbosity >= VERBOSITY_FOR_RESULTS)
        if failed and self._counted_as.get(host.name) == "rescued":
            status = "rescued"
        elif status == "ok" and outcome.is_changed():
            status = "changed"
        period = requeue_period(task, result) if status in ("ok", "changed") else None
        self._send(
            type="result",
            status=status,
            host=host.name,
            task=task.get_name(),
            path=task.get_path(),
            message=message,
            failures=failures,
            isInclude=task.action.rpartition(".")[2] in ("include_tasks", "include_role"),
            requeueAfter=str(period or ""),
            metrics=metrics_of(task, result),
        )

    def v2_playbook_on_play_start(self, play: Any) -> None:
        hosts = play.hosts if isinstance(play.hosts, list) else [play.hosts]
        self._send(type="play", name=play.get_name(), hosts=",".join(map(str, hosts)), path=play.get_path())

    def v2_playbook_on_no_hosts_matched(self) -> None:
        self._send(type="no-hosts")

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._send(type="task", task=task.get_name(), path=task.get_path())

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task, False)

    def v2_runner_on_ok(self, result: Any) -> None:
        self._send_result(result, "ok")

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._send_result(result, "skipped")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._send_result(result, "ignored" if ignore_errors else "failed", failed=True)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        host = result.host if hasattr(result, "host") else result._host
        self._send_result(result, "unreachable" if self._counted_as.get(host.name) == "dark" else "ignored", True)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._send(type="end")
