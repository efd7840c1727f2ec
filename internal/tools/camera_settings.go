package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/spell"
	"mavgate/internal/state"
)

type cameraSettingsArgs struct {
	Name string `json:"name,omitempty" max:"16" jsonschema:"by default all"`
	cameraArgs
}

type cameraSettings struct {
	state.CameraSettingList
	Note string `json:"note"`
}

var getCameraSettings = query(spec{Name: "get_camera_settings", Keywords: "iso exposure shutter white balance resolution options", Offered: withCamera(state.CameraSettings),
	Description: "A camera's own settings, such as exposure, each with its value and the options or range that it takes now."},
	func(ctx context.Context, c *invocation, a cameraSettingsArgs) (cameraSettings, error) {
		list, err := c.view.CameraSettings(ctx, int(a.Camera))
		if err == nil && a.Name != "" {
			var one state.CameraSetting
			one, err = cameraSettingNamed(list, a.Name)
			list.Settings = []state.CameraSetting{one}
		}
		return cameraSettings{list, deviceWords}, err
	})

func cameraSettingNamed(list state.CameraSettingList, name string) (state.CameraSetting, error) {
	names := make([]string, len(list.Settings))
	for i, s := range list.Settings {
		if names[i] = s.Name; strings.EqualFold(s.Name, name) {
			return s, nil
		}
	}
	return state.CameraSetting{}, fault.New("camera.setting_unknown", fmt.Sprintf("did you mean %q? get_camera_settings lists them", spell.Nearest(name, names)),
		"camera %d has no setting %q", list.Camera, name)
}

type setCameraSettingArgs struct {
	Name   string   `json:"name" max:"16"`
	Value  *float64 `json:"value,omitempty"`
	Option *string  `json:"option,omitempty" jsonschema:"in place of value: an option's name, or the text of a setting that holds text"`
	cameraArgs
	Token string `json:"confirmation_token,omitempty"`
}

func (a setCameraSettingArgs) check() error {
	if (a.Value == nil) == (a.Option == nil) {
		return fault.New(fault.BadArguments, "give either value or option", "exactly one of value and option is needed")
	}
	return nil
}

// write holds the request to what the camera's definition file allows, since cameras store much that they then ignore.
func (a setCameraSettingArgs) write(camera int, s state.CameraSetting) (action.Action, error) {
	write := action.SetCameraSetting{Camera: camera, Setting: s.Name, Value: a.Value}
	chosen := slices.IndexFunc(s.Options, func(o state.CameraOption) bool {
		return a.Option != nil && strings.EqualFold(o.Name, *a.Option) || a.Value != nil && o.Value == *a.Value
	})
	refuse := func(cause string, args ...any) (action.Action, error) {
		return nil, fault.New("camera.setting_value", "get_camera_settings shows what it takes now", "%q %s", s.Name, fmt.Sprintf(cause, args...))
	}
	switch {
	case s.ReadOnly:
		return refuse("is read-only")
	case s.ExcludedBy != "":
		return refuse("has no effect at the present value of %q", s.ExcludedBy)
	case chosen >= 0:
		write.Value = &s.Options[chosen].Value
	case len(s.Options) > 0:
		return refuse("takes only one of its %d options", len(s.Options))
	case a.Option != nil && s.Value != nil:
		return refuse("takes a number in value")
	case a.Option != nil:
		write.Text = *a.Option
	case s.Min != nil && *a.Value < *s.Min:
		return refuse("cannot be less than %g", *s.Min)
	case s.Max != nil && *a.Value > *s.Max:
		return refuse("cannot be more than %g", *s.Max)
	}
	return write, nil
}

type cameraSettingSet struct {
	cameraEffect
	Setting *state.CameraSetting `json:"setting"`
}

var setCameraSetting = prepared(spec{Name: "set_camera_setting", Tier: action.Configure, Idempotent: true, Keywords: "iso exposure shutter white balance resolution change",
	Offered:     withCamera(state.CameraSettings),
	Description: "Write one of the settings that get_camera_settings lists, and read it back. The first call changes nothing and returns a confirmation_token: repeat the call with it."},
	func(ctx context.Context, c *invocation, a setCameraSettingArgs) (action.Action, error) {
		list, err := c.view.CameraSettings(ctx, int(a.Camera))
		if err != nil {
			return nil, err
		}
		s, err := cameraSettingNamed(list, a.Name)
		if err != nil {
			return nil, err
		}
		return a.write(list.Camera, s)
	},
	func(o gate.Outcome, c *invocation) cameraSettingSet {
		return cameraSettingSet{reportCamera(o, c), o.Value.(state.PayloadEffect).Setting}
	})

type resetCameraArgs struct {
	cameraArgs
	Token string `json:"confirmation_token,omitempty"`
}

var resetCameraSettings = command(spec{Name: "reset_camera_settings", Tier: action.Configure, Idempotent: true, Keywords: "factory defaults restore", Offered: withCamera(state.CameraSettings),
	Description: "Restore all of a camera's settings to the factory's. The first call changes nothing and returns a confirmation_token: repeat the call with it."},
	func(a resetCameraArgs) action.Action { return action.ResetCamera{Camera: int(a.Camera)} },
	func(o gate.Outcome, c *invocation) cameraEffect {
		r := reportCamera(o, c)
		if !r.Confirmed {
			r.Note = "the camera accepted this, but its settings were not seen at known defaults; call get_camera_settings"
		}
		return r
	})

type formatCameraArgs struct {
	Storage uint8 `json:"storage,omitempty" jsonschema:"from get_camera_status; by default 1"`
	cameraArgs
}

var formatCameraStorage = command(spec{Name: "format_camera_storage", Tier: action.Critical, Keywords: "erase wipe delete sd card photos", Offered: withCamera(state.CameraFormat),
	Description: "Erase every photo and video on one of a camera's cards, for good. The operator must approve. Stop any recording or interval first."},
	func(a formatCameraArgs) action.Action {
		return action.FormatCamera{Camera: int(a.Camera), Storage: max(int(a.Storage), 1)}
	}, reportCamera)
