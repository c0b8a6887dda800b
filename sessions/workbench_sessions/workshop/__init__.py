"""Lessons, in which the learner answers first and the real gates judge, and a class that takes them."""
