# A batch: one task for each row, and one report for them all. The rows may also be a CSV file.
agent: muster.batch
goal: How long is each file of this project?
input:
  rows:
    - {file: muster.yaml}
    - {file: task.yaml}
    - {file: count.sh}
  key: [file]
  required: [lines, words]
  each: {agent: count, goal: Count the lines and words.}
