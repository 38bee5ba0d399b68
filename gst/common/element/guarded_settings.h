// The properties of an element that has no engine.
#pragma once

#include <mutex>

#include "common/element/properties.h"

namespace j2kcuda::gst {

template <class Settings>
class GuardedSettings {
 public:
  // `Type` is the element's ElementType, whose state has a member `settings` of this class.
  template <class Type>
  static PropertyTable<Settings>& connect(void* klass) {
    G_OBJECT_CLASS(klass)->set_property = [](GObject* self, guint id, const GValue* value, GParamSpec*) {
      GuardedSettings& own = Type::state_of(self).settings;
      const std::lock_guard lock(own.mutex_);
      table_->set(own.settings_, id, value);
    };
    G_OBJECT_CLASS(klass)->get_property = [](GObject* self, guint id, GValue* value, GParamSpec*) {
      Settings copy = Type::state_of(self).settings.get();
      table_->get(copy, id, value);
    };
    return table_.emplace(G_OBJECT_CLASS(klass));
  }

  Settings get() {
    const std::lock_guard lock(mutex_);
    return settings_;
  }

 private:
  static inline std::optional<PropertyTable<Settings>> table_;

  std::mutex mutex_;
  Settings settings_;
};

}  // namespace j2kcuda::gst
