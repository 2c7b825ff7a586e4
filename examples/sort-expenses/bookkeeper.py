#!/usr/bin/env python3
"""Totals a card statement by category. What its user has corrected beats its own guesses."""

import csv
import json
import re
import sys
from collections import defaultdict
from decimal import Decimal
from typing import Any

GUESSES = {
    "amazon": "shopping",
    "cafe": "meals",
    "hotel": "travel",
    "rail": "travel",
    "taxi": "travel",
}
RULE = re.compile(r"category of (?P<merchant>.+) is (?P<category>[\w ]+)", re.IGNORECASE)


def send(kind: str, /, **fields: Any) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


def call(kind: str, /, **fields: Any) -> Any:
    send(kind, **fields)
    reply = json.loads(sys.stdin.readline())
    if reply["type"] == "error":
        sys.exit(reply["message"])
    return reply["value"]


def categorize(merchant: str) -> tuple[str, str | None]:
    """The merchant's category, and the memory that gave it if one did."""
    recalled = call("memory_recall", query=f"category of {merchant}", top=3)
    for hit in recalled["hits"]:
        rule = RULE.search(hit["text"])
        if rule and rule["merchant"].casefold() == merchant.casefold():
            call("memory_feedback", trace_id=recalled["trace_id"], adopted=[hit["id"]])
            return rule["category"].lower(), f"{hit['id']}, version {hit['version']}"
    guesses = (category for word, category in GUESSES.items() if word in merchant.lower())
    return next(guesses, "other"), None


def main() -> None:
    request = json.loads(sys.stdin.readline())["request"]
    notes = []
    if RULE.search(request["goal"]):
        # Word for word, so that the runtime can see that it is the user's own statement.
        result = call("memory_propose", text=request["goal"], kind="rule")
        notes.append(f"Your correction: {result['message']}.")

    spent: defaultdict[str, Decimal] = defaultdict(Decimal)
    with open(request["input"]["statement"], encoding="utf-8-sig", newline="") as statement:
        for row in csv.DictReader(statement):
            spent[row["merchant"]] += Decimal(row["amount"])

    totals: defaultdict[str, Decimal] = defaultdict(Decimal)
    for merchant, amount in spent.items():
        category, memory = categorize(merchant)
        totals[category] += amount
        if memory:
            notes.append(f"{merchant} is {category}, as remembered in {memory}.")

    summary = " ".join([f"{sum(totals.values())} in {len(totals)} categories.", *notes])
    send("report", summary=summary, output={name: str(totals[name]) for name in sorted(totals)})


if __name__ == "__main__":
    main()
