"""Writes the status of an object, merging conditions by their type."""

from __future__ import annotations

import re
from typing import Any

from ansible_collections.operator_sdk.util.plugins.module_utils.cluster import run_module

Object = dict[str, Any]

TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?(\.\d+)?(Z|[+-]\d\d:\d\d)"
FORMATS = {
    "reason": ("[A-Za-z]+", "one word of letters"),
    "lastHeartbeatTime": (TIME, "an RFC 3339 time"),
    "lastTransitionTime": (TIME, "an RFC 3339 time"),
}
CONDITION = {
    "type": {"type": "str", "required": True},
    "status": {"type": "str", "required": True, "choices": ["True", "False", "Unknown"]},
    **{name: {"type": "str"} for name in ["message", *FORMATS]},
}
ARGUMENTS = {
    "api_version": {"type": "str", "default": "v1", "aliases": ["api", "version"]},
    "kind": {"type": "str", "required": True},
    "name": {"type": "str", "required": True},
    "namespace": {"type": "str"},
    "status": {"type": "dict"},
    "conditions": {"type": "list", "elements": "dict", "options": CONDITION},
    "replace": {"type": "bool", "default": False, "aliases": ["force"]},
    "replace_lists": {"type": "bool", "default": False},
}


def checked(condition: Object) -> Object:
    for field, (pattern, expected) in FORMATS.items():
        if condition[field] and not re.fullmatch(pattern, condition[field]):
            raise ValueError(f"the {field} of condition {condition['type']} must be {expected}")
    return {field: value for field, value in condition.items() if value is not None}


def wanted_status(params: Object) -> Object:
    status = dict(params["status"] or {})
    if params["conditions"]:
        if status.get("conditions"):
            raise ValueError("give conditions either in status or in conditions, not in both")
        status["conditions"] = [checked(condition) for condition in params["conditions"]]
    return status


def merge_conditions(live: list[Object], wanted: list[Object]) -> list[Object]:
    merged = list(live)
    for condition in wanted:
        at = next((at for at, each in enumerate(merged) if each.get("type") == condition.get("type")), None)
        if at is None:
            merged.append(condition)
        elif any(merged[at].get(key) != value for key, value in condition.items() if key != "lastTransitionTime"):
            merged[at] = condition
    return merged


def covers(live: object, wanted: object, exact_lists: bool) -> bool:
    if isinstance(live, dict) and isinstance(wanted, dict):
        return all(covers(live.get(key), value, exact_lists) for key, value in wanted.items())
    if isinstance(live, list) and isinstance(wanted, list) and not exact_lists:
        return all(item in live for item in wanted)
    return live == wanted


def write_status(client: Any, params: Object) -> tuple[bool, Object]:
    wanted = wanted_status(params)
    resource = client.resource(params["kind"], params["api_version"])
    if "status" not in (resource.subresources or {}):
        raise ValueError(f"{params['kind']} has no status subresource")
    endpoint = resource.subresources["status"]
    target = {"name": params["name"], "namespace": params["namespace"]}
    live = resource.get(**target).to_dict()
    status = live.get("status") or {}

    if params["replace"]:
        if wanted == status:
            return False, live
        return True, endpoint.replace(body={**live, "status": wanted}, **target).to_dict()

    patch: Object = {"status": wanted}
    if wanted.get("conditions"):
        wanted["conditions"] = merge_conditions(status.get("conditions") or [], wanted["conditions"])
        # The patch holds the whole list, and must not undo a condition that was written since we read it.
        patch["metadata"] = {"resourceVersion": live["metadata"]["resourceVersion"]}
    if covers(status, wanted, params["replace_lists"]):
        return False, live
    return True, endpoint.patch(body=patch, content_type="application/merge-patch+json", **target).to_dict()


if __name__ == "__main__":
    run_module(ARGUMENTS, write_status)
