"""Until the pipeline asks the registry."""


def kind_for(method: str) -> int:
    return {"syntax": 1, "trained": 2}.get(method, 0)
