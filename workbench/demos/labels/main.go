// Print the labels in a file, one on each line.
package main

import (
	"fmt"
	"os"
	"strings"
)

func main() {
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		os.Exit(2)
	}
	labels, err := split(strings.TrimSpace(string(data)))
	if err != nil {
		fmt.Println("malformed:", err)
		os.Exit(1)
	}
	fmt.Println(strings.Join(labels, "\n"))
}
