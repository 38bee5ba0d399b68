// The GObject side of every element: its type, its registration and its debug category.
#pragma once

#include "common/element/logging.h"

namespace j2kcuda::gst {

struct ElementInfo {
  const char* name;
  const char* type_name;
  const char* long_name;
  const char* klass;
  const char* description;
  guint rank = GST_RANK_NONE;
  bool uses_gpu = false;
  GInterfaceInitFunc init_uri_handler = nullptr;
};

// A subclass of `Parent` whose instances each own a `State`.
template <class State, class Parent = GstElement, class ParentClass = GstElementClass>
class ElementType {
 public:
  static State& state_of(void* element) { return *static_cast<Instance*>(element)->state; }
  static ParentClass* base() { return base_; }

  static bool add_to(GstPlugin* plugin, GType parent, const ElementInfo& info,
                     void (*init_class)(ParentClass*), void (*init)(Parent*)) {
    info_ = info;
    init_class_ = init_class;
    init_ = init;
    const GType type = g_type_register_static_simple(parent, info.type_name, sizeof(ParentClass), make_class,
                                                     sizeof(Instance), make_instance, GTypeFlags{});
    if (const GInterfaceInfo handler{info.init_uri_handler}; handler.interface_init != nullptr)
      g_type_add_interface_static(type, GST_TYPE_URI_HANDLER, &handler);
    // With the prefix, GST_DEBUG=j2k*:5 selects them all.
    const std::string name = concat(g_str_has_prefix(info.name, "j2k") ? "" : "j2k", info.name);
    GstDebugCategory* category = nullptr;
    GST_DEBUG_CATEGORY_INIT(category, name.c_str(), 0, info.long_name);
    g_type_set_qdata(type, category_key(), category);
    return gst_element_register(plugin, info.name, info.rank, type);
  }

 private:
  struct Instance {
    Parent parent;
    State* state;
  };

  static void make_class(gpointer klass, gpointer) {
    base_ = static_cast<ParentClass*>(g_type_class_peek_parent(klass));
    G_OBJECT_CLASS(klass)->finalize = [](GObject* self) {
      delete &state_of(self);
      G_OBJECT_CLASS(base_)->finalize(self);
    };
    gst_element_class_set_metadata(GST_ELEMENT_CLASS(klass), info_.long_name,
                                   concat(info_.klass, info_.uses_gpu ? "/Hardware" : "").c_str(),
                                   info_.description, "The j2kcuda authors");
    init_class_(static_cast<ParentClass*>(klass));
  }

  static void make_instance(GTypeInstance* self, gpointer) {
    reinterpret_cast<Instance*>(self)->state = new State;
    init_(reinterpret_cast<Parent*>(self));
  }

  static inline ElementInfo info_{};
  static inline ParentClass* base_ = nullptr;
  static inline void (*init_class_)(ParentClass*) = nullptr;
  static inline void (*init_)(Parent*) = nullptr;
};

inline void add_pad_template(void* klass, const char* name, GstPadDirection direction,
                             const Mini<GstCaps>& caps, GstPadPresence presence = GST_PAD_ALWAYS,
                             GType pad_type = GST_TYPE_PAD) {
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass),
      gst_pad_template_new_with_gtype(name, direction, presence, caps.get(), pad_type));
}

inline void add_pad_template(void* klass, const char* name, GstPadDirection direction, const char* caps,
                             GstPadPresence presence = GST_PAD_ALWAYS) {
  add_pad_template(klass, name, direction, Mini<GstCaps>(gst_caps_from_string(caps)), presence);
}

// Of the template with that name.
inline GstPad* add_pad(void* element, const char* name) {
  GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(GST_ELEMENT(element), name), name);
  gst_element_add_pad(GST_ELEMENT(element), pad);
  return pad;
}

// At the end upstream has sent everything, so it will not hear of this flow and post the error itself.
inline void report_last_flow(GstElement* element, GstFlowReturn flow) {
  if (flow == GST_FLOW_NOT_NEGOTIATED || flow == GST_FLOW_NOT_LINKED || flow == GST_FLOW_ERROR)
    GST_ELEMENT_FLOW_ERROR(element, flow);
}

// Caps cannot be set in a flush either, and that is no failure.
inline GstFlowReturn flow_without_caps(GstPad* source) {
  return GST_PAD_IS_FLUSHING(source) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
}

}  // namespace j2kcuda::gst
