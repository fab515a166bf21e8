#include "ui/widgets/backgroundjob.h"

#include <QCoreApplication>
#include <QPointer>
#include <QThreadPool>
#include <QTimer>
#include <QtConcurrentRun>

namespace headroom {
namespace {

int runningJobs = 0;

// It leaves one core to the window.
QThreadPool* backgroundPool()
{
    static QPointer<QThreadPool> pool;
    if (!pool) {
        pool = new QThreadPool(QCoreApplication::instance());
        pool->setMaxThreadCount(std::max(1, QThread::idealThreadCount() - 1));
    }
    return pool;
}

} // namespace

BackgroundJob::BackgroundJob()
{
    QObject::connect(&m_watcher, &QFutureWatcherBase::finished, &m_watcher, [this] { finish(); });
}

BackgroundJob::~BackgroundJob()
{
    if (isBusy())
        --runningJobs;
}

void BackgroundJob::cancel()
{
    ++m_newest;
    m_waiting = nullptr;
}

void BackgroundJob::enqueue(std::function<Delivery()> job)
{
    ++m_newest;
    m_waiting = std::move(job);
    if (!isBusy())
        runNext();
}

void BackgroundJob::runNext()
{
    ++runningJobs;
    m_running = m_newest;
    // Start after the change is painted: a worker that wakes now could take the UI thread's core.
    QTimer::singleShot(0, &m_watcher, [this] {
        m_running = m_waiting ? m_newest : 0;
        if (m_waiting)
            m_watcher.setFuture(QtConcurrent::run(backgroundPool(), std::exchange(m_waiting, nullptr)));
        else
            --runningJobs;
    });
}

void BackgroundJob::finish()
{
    --runningJobs;
    if (std::exchange(m_running, 0) == m_newest)
        m_watcher.result()();
    else if (m_waiting)
        runNext();
}

void waitForBackgroundJobs()
{
    do {
        backgroundPool()->waitForDone();
        // A change of size passes through one layout of nested widgets in each round.
        for (int round = 0; round < 4; ++round)
            QCoreApplication::processEvents();
    } while (runningJobs > 0);
}

} // namespace headroom
