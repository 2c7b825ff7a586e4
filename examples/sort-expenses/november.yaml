task_id: november
agent: bookkeeper
user: ann
goal: Total November's expenses by category.
input: {statement: november.csv}
