#pragma once

#include <QTabBar>

namespace moduscope {

class SampleReview;

/// Chooses between a run's tokens and its entities. It is hidden for a run that has none.
class EntitySwitch : public QTabBar {
    Q_OBJECT
public:
    explicit EntitySwitch(SampleReview& review);
};

} // namespace moduscope
