// An element's properties as a table over its settings, and those that all our elements have.
#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
#include <vector>

#include "common/element/processor.h"
#include "engine/job_queue.h"
#include "runtime/limits.h"

namespace j2kcuda::gst {

// The highest state in which a property may be changed.
enum class Mutable {
  kInNull = 0,
  kInReady = GST_PARAM_MUTABLE_READY,
  kWhilePlaying = GST_PARAM_MUTABLE_PLAYING
};

struct PropertyName {
  const char* name;
  const char* nick;
  const char* blurb;
  Mutable mutability;

  [[nodiscard]] GParamFlags flags() const {
    return static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
                                    static_cast<int>(mutability));
  }
};

inline GType enum_type(const char* name, const GEnumValue* values) {
  if (const GType known = g_type_from_name(name)) return known;
  const GType type = g_enum_register_static(name, values);
  gst_type_mark_as_plugin_api(type, GstPluginAPIFlags{});
  return type;
}

// `field` takes the settings and returns a reference to a member, whose initial value is the default.
template <class Settings>
class PropertyTable {
 public:
  explicit PropertyTable(GObjectClass* klass) : class_(klass) {}

  template <class Field, class T = std::remove_reference_t<std::invoke_result_t<Field, Settings&>>>
  void add(PropertyName n, Field field, const std::type_identity_t<T>& least = {},
           const std::type_identity_t<T>& most = {}) {
    Settings defaults;
    const auto number = [&](auto make_spec, auto getter, auto setter) {
      install(make_spec(n.name, n.nick, n.blurb, least, most, field(defaults), n.flags()), field, getter,
              setter);
    };
    if constexpr (std::is_same_v<T, bool>) {
      install(g_param_spec_boolean(n.name, n.nick, n.blurb, field(defaults), n.flags()), field,
              g_value_get_boolean, g_value_set_boolean);
    } else if constexpr (std::is_same_v<T, std::string>) {
      install(
          g_param_spec_string(n.name, n.nick, n.blurb, field(defaults).c_str(), n.flags()), field,
          [](const GValue* value) { return take_string(g_value_dup_string(value)); },
          [](GValue* value, const std::string& text) { g_value_set_string(value, text.c_str()); });
    } else if constexpr (std::is_same_v<T, std::pair<int, int>>) {
      install(
          gst_param_spec_fraction(n.name, n.nick, n.blurb, least.first, least.second, most.first, most.second,
                                  field(defaults).first, field(defaults).second, n.flags()),
          field,
          [](const GValue* value) {
            return T(gst_value_get_fraction_numerator(value), gst_value_get_fraction_denominator(value));
          },
          [](GValue* value, T fraction) { gst_value_set_fraction(value, fraction.first, fraction.second); });
    } else if constexpr (std::is_same_v<T, double>) {
      number(g_param_spec_double, g_value_get_double, g_value_set_double);
    } else if constexpr (std::is_same_v<T, uint64_t>) {
      number(g_param_spec_uint64, g_value_get_uint64, g_value_set_uint64);
    } else if constexpr (std::is_signed_v<T>) {
      number(g_param_spec_int, g_value_get_int, g_value_set_int);
    } else {
      number(g_param_spec_uint, g_value_get_uint, g_value_set_uint);
    }
  }

  // `values` must be static, and end with an empty entry. A member that is below the first value is
  // unset, and reads as the first.
  template <class Field>
  void add_enum(PropertyName n, Field field, const char* type_name, const GEnumValue* values) {
    Settings defaults;
    const auto shown = [values](auto choice) { return std::max(static_cast<int>(choice), values[0].value); };
    install(g_param_spec_enum(n.name, n.nick, n.blurb, enum_type(type_name, values), shown(field(defaults)),
                              n.flags()),
            field, g_value_get_enum,
            [shown](GValue* value, auto choice) { g_value_set_enum(value, shown(choice)); });
  }

  void set(Settings& settings, guint id, const GValue* value) const {
    entries_.at(id - 1).set(settings, value);
  }
  void get(Settings& settings, guint id, GValue* value) const { entries_.at(id - 1).get(settings, value); }

 private:
  struct Entry {
    std::function<void(Settings&, const GValue*)> set;
    std::function<void(Settings&, GValue*)> get;
  };

  template <class Field, class Get, class Set>
  void install(GParamSpec* spec, Field field, Get get_value, Set set_value) {
    entries_.push_back({[=](Settings& settings, const GValue* value) {
                          field(settings) = static_cast<std::remove_reference_t<decltype(field(settings))>>(
                              get_value(value));
                        },
                        [=](Settings& settings, GValue* value) { set_value(value, field(settings)); }});
    g_object_class_install_property(class_, entries_.size(), spec);
  }

  GObjectClass* class_;
  std::vector<Entry> entries_;
};

#define J2K_FIELD(member) [](auto& settings) -> auto& { return settings.member; }

struct CommonSettings {
  BackendChoice backend = BackendChoice::kAuto;
  int device_id = -1;
  uint32_t max_frames_in_flight = 0;
  uint64_t max_device_memory = 0;
  uint64_t max_pixels = limits::kDefaultMaxPixels;
};

template <class Settings>
void add_common_properties(PropertyTable<Settings>& table) {
  static constexpr GEnumValue kBackends[] = {
      {static_cast<int>(BackendChoice::kAuto), "The GPU if one is usable, else the CPU with a warning",
       "auto"},
      {static_cast<int>(BackendChoice::kCuda), "The GPU, or an error", "cuda"},
      {static_cast<int>(BackendChoice::kCpu), "The CPU, which is slow", "cpu"},
      {},
  };
  table.add_enum({"backend", "Backend", "Where to work", Mutable::kInNull}, J2K_FIELD(backend),
                 "GstJ2kCudaBackend", kBackends);
  table.add({"cuda-device-id", "CUDA device",
             "The GPU to use (-1: that of the pipeline's CUDA context, or else the first)", Mutable::kInNull},
            J2K_FIELD(device_id), -1, G_MAXINT);
  table.add({"max-frames-in-flight", "Frames in flight",
             "The most frames being worked on or waiting to leave (0: chosen from their size)",
             Mutable::kWhilePlaying},
            J2K_FIELD(max_frames_in_flight), 0, 1024);
  table.add({"max-device-memory", "Working memory",
             "Cap on working memory in bytes, frame buffers not included; nothing is reserved (0: an eighth "
             "of the GPU's, at least 4 GiB)",
             Mutable::kInReady},
            J2K_FIELD(max_device_memory), 0, G_MAXUINT64);
  table.add(
      {"max-pixels", "Largest picture", "Pictures with more pixels are refused", Mutable::kWhilePlaying},
      J2K_FIELD(max_pixels), 1, limits::kMaxPixels);
}

}  // namespace j2kcuda::gst
