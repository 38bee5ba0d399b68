// What our elements have in common between GObject and their sessions: settings, a backend from READY
// on, and a session from PAUSED on.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "properties.h"
#include "reporting.h"
#include "runtime/error.h"

namespace j2kcuda::gst {

// Queries and properties reach it from any thread. The streaming thread may use `session` without the lock.
template <class Settings, class Session>
class ElementCore {
 public:
  // `kCoreOf` gives an instance's core.
  template <auto kCoreOf>
  static void install_properties(GObjectClass* klass) {
    klass->set_property = [](GObject* self, guint id, const GValue* value, GParamSpec*) {
      kCoreOf(self).set_property(id, value);
    };
    klass->get_property = [](GObject* self, guint id, GValue* value, GParamSpec*) {
      kCoreOf(self).get_property(id, value);
    };
    add_common_properties(properties_.emplace(klass));
    Settings::add_properties(*properties_);
  }

  void set_property(guint id, const GValue* value) {
    const std::lock_guard lock(mutex_);
    properties_->set(settings_, id, value);
  }

  void get_property(guint id, GValue* value) {
    const std::lock_guard lock(mutex_);
    if (id != PropertyTable<Settings>::kStats) return properties_->get(settings_, id, value);
    g_value_set_boxed(value, session ? session->statistics().get() : last_statistics_.get());
  }

  Settings settings() {
    const std::lock_guard lock(mutex_);
    return settings_;
  }

  gboolean open(GstElement* element) {
    const Settings wanted = settings();
    const Status status = guarded([&] {
      auto backend = std::make_shared<Backend>(element, wanted.backend, wanted.device_id);
      const std::lock_guard lock(mutex_);
      last_statistics_ = make_statistics(backend->name(), {}, {});
      backend_ = std::move(backend);
    });
    if (!status.ok())
      GST_ELEMENT_ERROR(element, RESOURCE, NOT_FOUND,
                        ("The CUDA backend cannot be used: %s.", status.message.c_str()), (nullptr));
    return status.ok();
  }

  gboolean close() {
    const std::lock_guard lock(mutex_);
    backend_.reset();
    return TRUE;
  }

  template <class Element>
  gboolean start(Element* element) {
    const std::lock_guard lock(mutex_);
    session = std::make_shared<Session>(element, backend_, backend_->memory_cap(settings_.max_device_memory));
    return TRUE;
  }

  gboolean stop() {
    if (!session) return TRUE;
    session->begin_flush();
    session->pump().drain();
    std::shared_ptr<Session> ended;  // It goes after the lock is released.
    const std::lock_guard lock(mutex_);
    ended = std::move(session);
    last_statistics_ = ended->statistics();
    gst_structure_set(last_statistics_.get(), "working-memory", G_TYPE_UINT64, guint64{0}, nullptr);
    return TRUE;
  }

  void note_sink_event(GstEvent* event) {
    const GstEventType type = GST_EVENT_TYPE(event);
    std::unique_lock lock(mutex_);
    if (!session) return;
    if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP) session->begin_flush();
    lock.unlock();
    if (type == GST_EVENT_FLUSH_STOP) session->pump().end_flush();
    // A gap is forwarded at once, and an old segment's end must not be given as the new one's flow.
    if (type == GST_EVENT_GAP || type == GST_EVENT_SEGMENT || type == GST_EVENT_SEGMENT_DONE)
      session->pump().drain();
  }

  // For a thread that `stop` does not wait for.
  std::shared_ptr<Session> held_session() {
    const std::lock_guard lock(mutex_);
    return session;
  }

  void note_source_event(GstEvent* event) {
    const std::lock_guard lock(mutex_);
    if (session && GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE) session->reconsider_output();
  }

  bool answer_context_query(GstElement* element, GstQuery* query) {
    const std::lock_guard lock(mutex_);
    return backend_ && backend_->answer_query(element, query);
  }

  std::shared_ptr<Session> session;

 private:
  static inline std::optional<PropertyTable<Settings>> properties_;

  std::mutex mutex_;
  Settings settings_;
  std::shared_ptr<const Backend> backend_;
  Structure last_statistics_ = make_statistics("none", {}, {});
};

// At the end upstream has sent everything, so it will not hear of this flow and post the error itself.
inline void report_last_flow(GstElement* element, GstFlowReturn flow) {
  if (flow == GST_FLOW_NOT_NEGOTIATED || flow == GST_FLOW_NOT_LINKED) GST_ELEMENT_FLOW_ERROR(element, flow);
}

inline void add_pad_template(GstElementClass* klass, const char* name, GstPadDirection direction,
                             const Mini<GstCaps>& caps) {
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(klass,
                                     gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps.get()));
}

}  // namespace j2kcuda::gst
