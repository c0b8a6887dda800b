package main

import "errors"

// split reads labels that each start with one digit, their length: "3red5green".
func split(text string) ([]string, error) {
	var labels []string
	for at := 0; at < len(text); {
		if text[at] < '1' || text[at] > '9' {
			return nil, errors.New("a label must start with its length")
		}
		end := at + 1 + int(text[at]-'0')
		labels = append(labels, text[at+1:end])
		at = end
	}
	return labels, nil
}
