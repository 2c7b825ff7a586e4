agent: openai-agents
goal: When will my order 1043 arrive?
