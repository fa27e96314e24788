"""Records an Event. One with the same name and reason is counted up."""

from __future__ import annotations

import time
from typing import Any

from ansible_collections.operator_sdk.util.plugins.module_utils.cluster import run_module

Object = dict[str, Any]

NOT_FOUND = 404
TEXT = {"type": "str", "required": True}
ARGUMENTS = {
    "name": TEXT,
    "namespace": TEXT,
    "message": TEXT,
    "reason": TEXT,
    "type": {"type": "str", "choices": ["Normal", "Warning"]},
    "reportingComponent": {"type": "str"},
    "source": {"type": "dict", "options": {"component": TEXT}},
    "involvedObject": {"type": "dict", "options": dict.fromkeys(["apiVersion", "kind", "name", "namespace"], TEXT)},
    "appendTimestamp": {"type": "bool"},
    # Accepted and without effect, as in the real collection.
    "state": {"type": "str", "choices": ["present", "absent"]},
    "merge_type": {"type": "list", "elements": "str"},
}


def find(resource: Any, name: str, namespace: str) -> Object:
    try:
        return dict(resource.get(name=name, namespace=namespace).to_dict())
    except Exception as error:
        if getattr(error, "status", None) != NOT_FOUND:
            raise
        return {}


def with_uid(client: Any, reference: Object) -> Object:
    """`kubectl describe` finds an object's events by its uid."""
    resource = client.resource(reference["kind"], reference["apiVersion"])
    live = find(resource, reference["name"], reference["namespace"])
    return {**reference, "uid": live["metadata"]["uid"]} if live else reference


def record(client: Any, params: Object) -> tuple[bool, Object]:
    namespace = params["namespace"]
    name = f"{params['name']}.{time.time_ns():x}" if params["appendTimestamp"] else params["name"]
    events = client.resource("Event", "v1")
    earlier = find(events, name, namespace)
    repeated = earlier if earlier.get("reason") == params["reason"] else {}
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    involved = params["involvedObject"]
    event = {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": earlier.get("metadata") or {"name": name, "namespace": namespace},
        **{field: params[field] for field in ("message", "reason", "type", "reportingComponent", "source")},
        "involvedObject": with_uid(client, involved) if involved else {"namespace": namespace},
        "count": (repeated.get("count") or 0) + 1,
        "firstTimestamp": repeated.get("firstTimestamp") or now,
        "lastTimestamp": now,
    }
    write = events.replace if earlier else events.create
    return True, write(body=event, namespace=namespace).to_dict()


if __name__ == "__main__":
    run_module(ARGUMENTS, record)
