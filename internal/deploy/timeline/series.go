package timeline

// Sample is one reading of a gate that measures.
type Sample struct {
	Gate, Unit, Note string
	Step             int
	Point
}

// Point is a Sample's numbers. One that is not known is nil.
type Point struct {
	At                    int
	Verdict               string
	Green, Blue, Min, Max *float64
}
