#pragma once

#include <QFutureWatcher>

#include <functional>

namespace headroom {

// Runs work off the window's thread, and delivers only the newest result. While one job runs, only the last of
// those that follow it waits, so a drag never builds up a queue.
class BackgroundJob {
public:
    BackgroundJob();
    ~BackgroundJob();
    Q_DISABLE_COPY_MOVE(BackgroundJob)

    // `work` must own all that it reads. `done` gets the result on this thread, unless the job was destroyed, cancelled
    // or replaced by a newer one.
    template <class Work, class Done>
    void start(Work work, Done done)
    {
        enqueue([work = std::move(work), done = std::move(done)]() -> Delivery {
            return [done, result = work()] { done(result); };
        });
    }

    void cancel();
    bool isBusy() const { return m_running != 0; }

private:
    using Delivery = std::function<void()>;
    void enqueue(std::function<Delivery()> job);
    void runNext();
    void finish();

    QFutureWatcher<Delivery> m_watcher;
    std::function<Delivery()> m_waiting;
    quint64 m_newest = 0;
    quint64 m_running = 0;
};

// Lets the window lay itself out and its jobs deliver, for a screenshot.
void waitForBackgroundJobs();

} // namespace headroom
