"""From logs to tables: thresholds, slopes, predictions and verdicts."""
