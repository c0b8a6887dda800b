package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func main() {
	data, _ := os.ReadFile(os.Args[1])
	for _, word := range strings.Fields(string(data)) {
		if day, err := strconv.Atoi(word); err == nil {
			fmt.Println(turn(day), onDuty(day))
		}
	}
}
