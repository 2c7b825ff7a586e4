agent: pydantic-ai
goal: When will my order 1043 arrive?
