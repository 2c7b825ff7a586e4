import csv
import json
import sys

from pydantic_ai import Agent

agent = Agent("openai-chat:default", instructions="You answer a shop's customers in one sentence.")


@agent.tool_plain
def find_order(order_number: int) -> str:
    """Look up an order's status, place and day of arrival."""
    with open("../../track-order/orders.csv", newline="") as orders:
        found = [row for row in csv.DictReader(orders) if row["number"] == str(order_number)]
    return json.dumps(found[0]) if found else "There is no such order."


print(agent.run_sync(json.load(sys.stdin)["goal"]).output)
