agent: support
goal: Where is my order 1043, and when will it arrive?
