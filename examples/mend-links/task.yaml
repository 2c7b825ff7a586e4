agent: editor
goal: Some links in this site lead to files that do not exist. Point each at the page that it means.
budget: {tokens: 100000, steps: 20, tool_calls: 30, soft_timeout: 10m, hard_timeout: 15m}
