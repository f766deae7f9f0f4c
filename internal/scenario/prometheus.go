package scenario

import (
	"errors"
	"time"

	"github.com/cutover/cutover/internal/sim"
)

type startPrometheus struct{ sim.Prometheus }

func (v *startPrometheus) act(s *stage) error {
	if v.Scrape < time.Second || v.Scrape%time.Second != 0 {
		return errors.New("give --scrape in whole seconds, such as 15s")
	}
	s.world.StartPrometheus(v.Prometheus)
	return nil
}
