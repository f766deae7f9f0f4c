package scenario

import (
	"cmp"
	"errors"
	"time"

	"github.com/cutover/cutover/internal/sim"
)

// startBursts takes the kind's usual value for a flag that is left out.
type startBursts struct {
	Kind  string `arg:"" enum:"shared,instance,client"`
	Every time.Duration
	Lasts time.Duration
	Adds  float64
	Per   float64
	Size  float64
}

func (v *startBursts) act(s *stage) error {
	if v.Kind == "client" {
		usual := sim.ClientStorms
		storms := sim.Storms{
			Per: cmp.Or(v.Per, usual.Per), Size: cmp.Or(v.Size, usual.Size), Lasts: cmp.Or(v.Lasts, usual.Lasts),
		}
		if inRange := storms.Size >= 1 &&
			storms.Per >= storms.Size; !inRange || v.Lasts < 0 || v.Every != 0 ||
			v.Adds != 0 {
			return errors.New("client bursts take --size of 1 or more, --per of that size or more, and --lasts")
		}
		s.world.Bursts.Client = &storms
		return nil
	}
	usual, slot := sim.SharedIncidents, &s.world.Bursts.Shared
	if v.Kind == "instance" {
		usual, slot = sim.InstanceIncidents, &s.world.Bursts.Instance
	}
	incidents := sim.Incidents{
		Every: cmp.Or(v.Every, usual.Every), Lasts: cmp.Or(v.Lasts, usual.Lasts), Adds: cmp.Or(v.Adds, usual.Adds),
	}
	timely := time.Second <= incidents.Lasts && incidents.Lasts <= incidents.Every && incidents.Every <= 24*time.Hour
	if isShare := incidents.Adds > 0 && incidents.Adds <= 1; !timely || !isShare || v.Per != 0 || v.Size != 0 {
		return errors.New("these bursts take --every of up to 24h, --lasts from 1s to that, and --adds from 0 to 1")
	}
	*slot = &incidents
	return nil
}
