machine: example
failure_limit: 1
workers:
  good:
    command: [echo, Built]
    on_success: complete
  bad:
    command: ['false']
