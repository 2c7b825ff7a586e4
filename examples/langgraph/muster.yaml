version: 1
agents:
  largest:
    kind: command
    description: Follows disk use down a folder, with a LangGraph graph.
    command: [python3, agent.py]
    protocol: jsonl
