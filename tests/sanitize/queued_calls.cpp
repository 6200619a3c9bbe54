// Tells ThreadSanitizer that a queued call comes after all that its sender did before posting it.
// Qt orders the two with locks of its own, which the sanitizer cannot see in a library that was
// built without it.

#include <QCoreApplication>
#include <QEvent>

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's names
extern "C" {
void __tsan_acquire(void* address);
void __tsan_release(void* address);
int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void*, size_t),
                                              void (*freed)(const volatile void*));
}
// NOLINTEND(bugprone-reserved-identifier)

namespace {

/// The last that can be seen of the sender is that it allocates the event. Only events are ever
/// acquired, so releasing other blocks orders nothing.
void onAllocation(const volatile void* block, size_t size)
{
    constexpr size_t largestEvent = 256;
    if (size >= sizeof(QEvent) && size <= largestEvent)
        __tsan_release(const_cast<void*>(block));
}

bool onDelivery(void** arguments) // the receiver, the event and the result
{
    if (static_cast<QEvent*>(arguments[1])->type() == QEvent::MetaCall)
        __tsan_acquire(arguments[1]);
    return false;
}

void watchQueuedCalls()
{
    __sanitizer_install_malloc_and_free_hooks(onAllocation, [](const volatile void*) {});
    QInternal::registerCallback(QInternal::EventNotifyCallback, onDelivery);
}

} // namespace

Q_COREAPP_STARTUP_FUNCTION(watchQueuedCalls)
