package demo

import "fmt"

// The lists' lengths share no factor, so the blog goes on for hours before a note repeats.
var (
	sightings = []struct{ animal, guidePath, did string }{
		{"otter", "otter", "surfaced with an eel, wrestled it to the bank and ate it head first"},
		{"kingfisher", "kingfisher", "dived three times from the same twig before it came up with a minnow"},
		{"heron", "heron", "stood so long in the shallows that a wagtail landed next to it"},
		{"beaver", "beaver", "towed a willow branch upstream, leaves and all"},
		{"dipper", "dipper", "walked into the current, vanished, and bobbed up a yard away"},
		{"salmon", "salmon", "cleared the white water at its second attempt"},
		{"mayfly", "mayfly", "dried its wings on my sleeve and then made for the alders"},
	}
	places = []string{
		"the old mill", "the iron footbridge", "the upper lock", "the gravel spit", "the ferry steps", "the reed bed",
		"the pump house", "the osier island", "the tannery wall", "the sluice", "the boatyard",
	}
	weathers = []string{
		"Mist lay on the water and nothing else was stirring.",
		"The rain had just stopped, and the river was the colour of tea.",
		"A cold wind was pushing ripples against the current.",
		"It was so still that the far bank stood upside down in the pool.",
		"Meltwater had brought the level up over the lowest step.",
	}
)

type note struct{ title, text, animal, guidePath string }

func noteNumber(n int) note {
	s, place := sightings[(n-1)%len(sightings)], places[n%len(places)]
	return note{
		title:     fmt.Sprintf("Note %d: the %s at %s", n, s.animal, place),
		text:      fmt.Sprintf("%s Just below %s the %s %s.", weathers[n%len(weathers)], place, s.animal, s.did),
		animal:    s.animal,
		guidePath: s.guidePath,
	}
}
