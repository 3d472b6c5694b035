// A robot on Fast DDS, ROS 2's default middleware, that shares no code with passerby. It stands in
// a clear room, sends one goal 2 m ahead, and prints the first command that drives forward.
// Usage: fast_dds_peer DOMAIN Twist|TwistStamped
#include <fastcdr/Cdr.h>
#include <fastdds/rtps/transport/UDPv4TransportDescriptor.h>
#include <fastrtps/utils/IPLocator.h>

#include <fastdds/dds/domain/DomainParticipant.hpp>
#include <fastdds/dds/domain/DomainParticipantFactory.hpp>
#include <fastdds/dds/publisher/DataWriter.hpp>
#include <fastdds/dds/publisher/Publisher.hpp>
#include <fastdds/dds/subscriber/DataReader.hpp>
#include <fastdds/dds/subscriber/SampleInfo.hpp>
#include <fastdds/dds/subscriber/Subscriber.hpp>
#include <thread>

using namespace eprosima::fastdds::dds;
using namespace eprosima::fastrtps::rtps;
using eprosima::fastcdr::Cdr;
using Codec = std::function<void(Cdr&)>;  // a sample is whatever packs or unpacks it

struct Type : TopicDataType {
  Type(const std::string& name) {
    setName(name.c_str());
    m_typeSize = 8192;
    m_isGetKeyDefined = false;
  }
  bool serialize(void* sample, SerializedPayload_t* payload) override {
    eprosima::fastcdr::FastBuffer buffer((char*)payload->data, payload->max_size);
    Cdr cdr(buffer, Cdr::LITTLE_ENDIANNESS, Cdr::DDS_CDR);
    cdr.serialize_encapsulation();
    (*(Codec*)sample)(cdr);
    payload->encapsulation = CDR_LE;
    payload->length = cdr.getSerializedDataLength();
    return true;
  }
  bool deserialize(SerializedPayload_t* payload, void* sample) override {
    eprosima::fastcdr::FastBuffer buffer((char*)payload->data, payload->length);
    Cdr cdr(buffer, Cdr::LITTLE_ENDIANNESS, Cdr::DDS_CDR);
    cdr.read_encapsulation();
    (*(Codec*)sample)(cdr);
    return true;
  }
  std::function<uint32_t()> getSerializedSizeProvider(void*) override { return [] { return 8192u; }; }
  void* createData() override { return new Codec; }
  void deleteData(void* sample) override { delete (Codec*)sample; }
  bool getKey(void*, InstanceHandle_t*, bool) override { return false; }
};

DomainParticipant* on_loopback_only(int domain) {
  DomainParticipantQos qos;
  auto udp = std::make_shared<eprosima::fastdds::rtps::UDPv4TransportDescriptor>();
  udp->interfaceWhiteList = {"127.0.0.1"};
  qos.transport().use_builtin_transports = false;
  qos.transport().user_transports = {udp};
  Locator_t here;
  IPLocator::setIPv4(here, "127.0.0.1");
  qos.wire_protocol().builtin.metatrafficUnicastLocatorList.push_back(here);  // so no multicast
  qos.wire_protocol().builtin.initialPeersList.push_back(here);
  return DomainParticipantFactory::get_instance()->create_participant(domain, qos);
}

void header(Cdr& cdr, std::string frame) { cdr << int32_t(0) << uint32_t(0) << frame; }

int main(int, char** arguments) {
  auto node = on_loopback_only(atoi(arguments[1]));
  std::string twist = arguments[2];
  auto topic = [&](std::string name, std::string package, std::string type) {
    type = package + "::msg::dds_::" + type + "_";
    TypeSupport(new Type(type)).register_type(node);
    return node->create_topic("rt/" + name, type, TOPIC_QOS_DEFAULT);
  };
  auto writer = [&](Topic* topic, ReliabilityQosPolicyKind delivery, DurabilityQosPolicyKind kept) {
    DataWriterQos qos;
    qos.reliability().kind = delivery;
    qos.durability().kind = kept;
    return node->create_publisher(PUBLISHER_QOS_DEFAULT)->create_datawriter(topic, qos);
  };
  auto sure = RELIABLE_RELIABILITY_QOS, unsure = BEST_EFFORT_RELIABILITY_QOS;
  auto scans = writer(topic("scan", "sensor_msgs", "LaserScan"), unsure, VOLATILE_DURABILITY_QOS);
  auto wheels = writer(topic("odom", "nav_msgs", "Odometry"), sure, VOLATILE_DURABILITY_QOS);
  auto goals = writer(topic("goal_pose", "geometry_msgs", "PoseStamped"), sure, VOLATILE_DURABILITY_QOS);
  auto mounts = writer(topic("tf_static", "tf2_msgs", "TFMessage"), sure, TRANSIENT_LOCAL_DURABILITY_QOS);
  DataReaderQos reliable;
  reliable.reliability().kind = sure;
  auto commands = node->create_subscriber(SUBSCRIBER_QOS_DEFAULT)
                      ->create_datareader(topic("cmd_vel", "geometry_msgs", twist), reliable);

  using Pose = std::array<double, 7>;
  std::array<double, 6> velocity{};
  Codec mount = [](Cdr& cdr) {
    header(cdr << uint32_t(1), "base_link");
    cdr << std::string("laser") << Pose{0, 0, 0.2, 0, 0, 0, 1};
  };
  Codec scan = [](Cdr& cdr) {
    header(cdr, "laser");
    cdr << std::array<float, 7>{-3.14159f, 3.124f, 0.017453f, 0, 0.1f, 0.1f, 12};
    cdr << std::vector<float>(360, 3) << std::vector<float>();
  };
  Codec odometry = [](Cdr& cdr) {
    header(cdr, "odom");
    cdr << std::string("base_link") << Pose{0, 0, 0, 0, 0, 0, 1} << std::array<double, 36 + 6 + 36>{};
  };
  Codec goal = [](Cdr& cdr) {
    header(cdr, "odom");
    cdr << Pose{2, 0, 0, 0, 0, 0, 1};
  };
  Codec command = [&](Cdr& cdr) {
    int32_t seconds, nanoseconds;
    std::string frame;
    if (twist == "TwistStamped") cdr >> seconds >> nanoseconds >> frame;
    cdr >> velocity;
  };

  mounts->write(&mount);
  for (int tick = 0; tick < 1200; tick++) {
    wheels->write(&odometry);
    scans->write(&scan);
    if (tick % 10 == 0) goals->write(&goal);
    SampleInfo info;
    while (commands->take_next_sample(&command, &info) == ReturnCode_t::RETCODE_OK) {
      if (info.valid_data && velocity[0] > 0.1) {
        printf("%f %f\n", velocity[0], velocity[5]);
        fflush(stdout);
        _Exit(0);
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return 1;
}
