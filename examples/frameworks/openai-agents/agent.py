import csv
import json
import sys

from agents import Agent, Runner, function_tool


@function_tool
def find_order(order_number: int) -> str:
    """Look up an order's status, place and day of arrival."""
    with open("../../track-order/orders.csv", newline="") as orders:
        found = [row for row in csv.DictReader(orders) if row["number"] == str(order_number)]
    return json.dumps(found[0]) if found else "There is no such order."


agent = Agent(
    name="Support",
    instructions="You answer a shop's customers in one sentence.",
    tools=[find_order],
)
print(Runner.run_sync(agent, json.load(sys.stdin)["goal"]).final_output)
