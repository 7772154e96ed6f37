<?xml version="1.0" encoding="UTF-8"?>
<!-- Receive data by UDP, not by shared memory. When a process that uses shared memory is killed,
     Fast DDS can block the others that share a port with it, which stalls the control loop.
     The nodes use this profile unless the environment names another. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <participant profile_name="scarakit" is_default_profile="true">
      <rtps>
        <defaultUnicastLocatorList>
          <locator><udpv4/></locator>
        </defaultUnicastLocatorList>
      </rtps>
    </participant>
  </profiles>
</dds>
