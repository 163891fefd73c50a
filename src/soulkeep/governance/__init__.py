"""Who may change a soul, and when: policy, gates, observation and drift. No I/O."""
