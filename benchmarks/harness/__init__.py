"""What every suite shares: one case type, one verifier, one timer and one reporter.

A suite builds a list of `case.Case`, hands it to `runner.run_cases` and prints the rows.
"""
