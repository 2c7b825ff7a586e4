task_id: october
agent: bookkeeper
user: ann
goal: Total October's expenses by category.
input: {statement: october.csv}
