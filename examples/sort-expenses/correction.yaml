task_id: october-corrected
agent: bookkeeper
user: ann
goal: "Correction: the category of Amazon Web Services is hosting."
input: {statement: october.csv}
