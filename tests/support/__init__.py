"""What the tests of every op family share: a reference, an exact checker, data and layouts."""
