// What the five elements that use the engine have between GObject and their sessions: settings, a processor
// from READY on, and a session from PAUSED on.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "common/element/element_type.h"
#include "common/element/session.h"

namespace j2kcuda::gst {

// Queries and properties reach it from any thread. The streaming thread may use `session` without the lock.
template <class Settings, class OwnSession>
class ElementCore {
 public:
  // Installs the properties and the changes of state. `Type` is the element's ElementType.
  template <class Type>
  static void connect(void* klass) {
    G_OBJECT_CLASS(klass)->set_property = [](GObject* self, guint id, const GValue* value, GParamSpec*) {
      Type::state_of(self).set_property(id, value);
    };
    G_OBJECT_CLASS(klass)->get_property = [](GObject* self, guint id, GValue* value, GParamSpec*) {
      Type::state_of(self).get_property(id, value);
    };
    g_object_class_install_property(
        G_OBJECT_CLASS(klass), kStats,
        g_param_spec_boxed("stats", "Statistics", "Counters since the element last started",
                           GST_TYPE_STRUCTURE,
                           static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)));
    add_common_properties(properties_.emplace(G_OBJECT_CLASS(klass)));
    Settings::add_properties(*properties_);
    GST_ELEMENT_CLASS(klass)->change_state = [](GstElement* self, GstStateChange change) {
      // GStreamer's base classes have calls of their own for starting and stopping.
      constexpr bool kIsPlain = std::is_same_v<decltype(Type::base()), GstElementClass*>;
      ElementCore& core = Type::state_of(self);
      if (change == GST_STATE_CHANGE_NULL_TO_READY && !core.open(self)) return GST_STATE_CHANGE_FAILURE;
      if (kIsPlain && change == GST_STATE_CHANGE_READY_TO_PAUSED) core.start(self);
      const GstStateChangeReturn result = GST_ELEMENT_CLASS(Type::base())->change_state(self, change);
      if (kIsPlain && change == GST_STATE_CHANGE_PAUSED_TO_READY) core.stop();
      if (change == GST_STATE_CHANGE_READY_TO_NULL) core.close();
      return result;
    };
  }

  void set_property(guint id, const GValue* value) {
    const std::lock_guard lock(mutex_);
    properties_->set(settings_, id, value);
  }

  void get_property(guint id, GValue* value) {
    const std::lock_guard lock(mutex_);
    if (id != kStats) return properties_->get(settings_, id, value);
    g_value_set_boxed(value, session ? session->statistics().get() : last_statistics_.get());
  }

  Settings settings() {
    const std::lock_guard lock(mutex_);
    return settings_;
  }

  gboolean open(GstElement* element) {
    const Settings wanted = settings();
    const Status status = guarded([&] {
      auto processor = std::make_shared<Processor>(element, wanted.backend, wanted.device_id);
      const std::lock_guard lock(mutex_);
      last_statistics_ = make_statistics(processor->name(), {}, {});
      processor_ = std::move(processor);
    });
    if (!status.ok())
      GST_ELEMENT_ERROR(element, RESOURCE, NOT_FOUND,
                        ("The CUDA backend cannot be used: %s.", status.message.c_str()), (nullptr));
    return status.ok();
  }

  void close() {
    const std::lock_guard lock(mutex_);
    processor_.reset();
  }

  gboolean start(void* element) {
    const std::lock_guard lock(mutex_);
    session = std::make_shared<OwnSession>(
        SessionStart{GST_ELEMENT(element), processor_, processor_->memory_cap(settings_.max_device_memory)});
    return TRUE;
  }

  gboolean stop() {
    if (!session) return TRUE;
    session->begin_flush();
    session->pump().drain();
    std::shared_ptr<OwnSession> ended;  // It goes after the lock is released.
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
    log_seeking(session->element, event);
    if (type == GST_EVENT_FLUSH_START) session->begin_flush();
    lock.unlock();
    if (type == GST_EVENT_FLUSH_STOP) session->end_flush();
    if (type == GST_EVENT_EOS) session->note_end();
    // A gap is forwarded at once, and an old segment's end must not be given as the new one's flow.
    if (type == GST_EVENT_GAP || type == GST_EVENT_SEGMENT || type == GST_EVENT_SEGMENT_DONE)
      session->pump().drain();
  }

  // For a thread that `stop` does not wait for.
  std::shared_ptr<OwnSession> held_session() {
    const std::lock_guard lock(mutex_);
    return session;
  }

  void note_source_event(GstEvent* event) {
    const std::lock_guard lock(mutex_);
    if (!session) return;
    log_seeking(session->element, event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE) session->reconsider_output();
  }

  bool is_on_cpu() {
    const std::lock_guard lock(mutex_);
    return processor_ && !processor_->is_cuda();
  }

  bool answer_context_query(void* element, GstQuery* query) {
    const std::lock_guard lock(mutex_);
    return processor_ && processor_->answer_query(GST_ELEMENT(element), query);
  }

  std::shared_ptr<OwnSession> session;

 private:
  static constexpr guint kStats = 1000;  // Beyond the ids of the table.
  static inline std::optional<PropertyTable<Settings>> properties_;

  std::mutex mutex_;
  Settings settings_;
  std::shared_ptr<const Processor> processor_;
  Structure last_statistics_ = make_statistics("none", {}, {});
};

}  // namespace j2kcuda::gst
