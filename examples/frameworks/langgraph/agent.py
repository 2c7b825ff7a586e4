import csv
import json
import sys

from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


@tool
def find_order(order_number: int) -> str:
    """Look up an order's status, place and day of arrival."""
    with open("../../track-order/orders.csv", newline="") as orders:
        found = [row for row in csv.DictReader(orders) if row["number"] == str(order_number)]
    return json.dumps(found[0]) if found else "There is no such order."


model = ChatOpenAI(model="default").bind_tools([find_order])


def answer(state: MessagesState) -> dict[str, list[AnyMessage]]:
    rules = SystemMessage("You answer a shop's customers in one sentence.")
    return {"messages": [model.invoke([rules, *state["messages"]])]}


graph = StateGraph(MessagesState)
graph.add_node("answer", answer)
graph.add_node("tools", ToolNode([find_order]))
graph.add_edge(START, "answer")
graph.add_conditional_edges("answer", tools_condition)
graph.add_edge("tools", "answer")

question = HumanMessage(json.load(sys.stdin)["goal"])
print(graph.compile().invoke({"messages": [question]})["messages"][-1].text)
