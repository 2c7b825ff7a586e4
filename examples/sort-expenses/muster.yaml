version: 1
agents:
  bookkeeper:
    kind: command
    description: Totals a card statement by category, the way its user has asked for.
    command: [./bookkeeper.py]
    protocol: jsonl
    effect: none
