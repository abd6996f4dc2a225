package llm

import "fmt"

// A SettingError is a value that cannot be used, by its key in a study file.
type SettingError struct{ Key, Problem string }

func (e *SettingError) Error() string { return e.Key + " " + e.Problem }

func badSetting(key, format string, args ...any) error {
	return &SettingError{key, fmt.Sprintf(format, args...)}
}
