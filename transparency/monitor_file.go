package transparency

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"freshet/transparency/internal/monitor"
)

// MonitorFile supplies what another monitor's CSV file may leave out.
type MonitorFile struct {
	// Place is for the rows that name none.
	Place string
	// Zone is for the times that name none, and Dates for dates that could be read two ways.
	Zone  *time.Location
	Dates DateOrder
	// Every is how often the monitor checks, or 0 if that is not known.
	Every time.Duration
}

// DateOrder says how to read a date such as 03/04/2026. Without one, such a date is refused.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// Read turns a CSV file into checks for Reporter.Import, and counts the rows that say that no check was made.
func (e MonitorFile) Read(data []byte) (deliveries []Delivery, unmade int, err error) {
	results, unmade, err := monitor.Read(data, monitor.Options{Zone: e.Zone, Dates: string(e.Dates)})
	if err != nil {
		return nil, 0, err
	}
	if len(results) == 0 {
		return nil, 0, errors.New("the file holds no check that was made")
	}
	places, seen := map[string]int{}, map[checkKey]monitor.Result{}
	for _, r := range results {
		if r.Place == "" && e.Place == "" {
			return nil, 0, fmt.Errorf("line %d names no place; say where the checks were made with --from NAME", r.Line)
		}
		place, err := PlaceName(cmp.Or(r.Place, e.Place))
		if err != nil {
			return nil, 0, fmt.Errorf("line %d: %w", r.Line, err)
		}
		key := checkKey{placeKey(place), r.At.UnixNano()}
		if other, ok := seen[key]; ok && other.OK != r.OK {
			return nil, 0, fmt.Errorf("lines %d and %d give the same time and place, but not the same result; export one monitor at a time", other.Line, r.Line)
		}
		seen[key] = r
		if _, ok := places[key.place]; !ok {
			places[key.place], deliveries = len(deliveries), append(deliveries, Delivery{Place: place})
		}
		d := &deliveries[places[key.place]]
		d.Checks = append(d.Checks, Check{r.At.UTC(), r.OK, e.Every.Seconds()})
	}
	return deliveries, unmade, nil
}
