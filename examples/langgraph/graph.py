"""An ordinary LangGraph graph, which knows nothing of Muster: it follows disk use down a folder."""

import operator
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langgraph.graph import END, START, StateGraph


class Search(TypedDict):
    path: str
    trail: Annotated[list[dict[str, Any]], operator.add]


def size_of(path: Path) -> int:
    if path.is_symlink() or not path.is_dir():
        return path.lstat().st_size
    return sum(size_of(entry) for entry in path.iterdir())


def descend(state: Search) -> dict[str, Any]:
    size, largest = max((size_of(entry), entry) for entry in Path(state["path"]).iterdir())
    return {"path": str(largest), "trail": [{"path": str(largest), "bytes": size}]}


def route(state: Search) -> str:
    path = Path(state["path"])
    return "descend" if not path.is_symlink() and path.is_dir() and any(path.iterdir()) else END


builder = StateGraph(Search)
builder.add_node(descend)
builder.add_conditional_edges(START, route)
builder.add_conditional_edges("descend", route)
