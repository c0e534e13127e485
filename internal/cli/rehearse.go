package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/org/autoducks-action/internal/rehearse"
)

func (s *session) rehearseCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use: "rehearse", Short: "Play the whole story offline, with this repository's config", Args: cobra.NoArgs,
		Long: "Play the whole story offline: the real decisions and the real publishing, against a fake GitHub\n" +
			"and a scripted worker. It exits 1 if a stranger gets in.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			story, err := rehearse.Run(cmd.Context(), rehearse.Options{Dir: s.dir, Path: s.env["PATH"]})
			if len(story.Scenes) == 0 {
				return err
			} else if asJSON {
				return errors.Join(s.out.json(story), err)
			}
			s.showStory(story)
			if err == nil {
				s.out.linef("\n%s", s.out.paint(bold, "No stranger got in."))
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the scenes as JSON")
	return command
}

func (s *session) showStory(story rehearse.Story) {
	s.out.linef("Rehearsing with %s.\nGitHub is a fake on this machine, and the worker is scripted: no model, no sandbox.\n", story.Config)
	colours := map[rehearse.Result]colour{rehearse.OK: green, rehearse.Note: yellow, rehearse.Fail: red}
	for _, scene := range story.Scenes {
		result := s.out.column(colours[scene.Result], string(scene.Result), len(rehearse.Fail))
		s.out.linef("%s  %s\n      %s", result, scene.Tried, s.out.paint(dim, scene.Saw))
	}
}
