package main

import "strings"

var crew = []string{"ada", "grace", "edsger"}

// turn gives the position in the crew of whoever works on a day.
func turn(day int) int {
	return day % len(crew)
}

func member(position int) string {
	return crew[position]
}

func badge(position int) string {
	return strings.ToUpper(member(position))
}

func onDuty(day int) string {
	return badge(turn(day))
}
